"""A query's best proofs, as trees."""

import math

from combicore.errors import LimitError
from dplastar.engine.frontier import Happening
from dplastar.inference.exact import Signed
from dplastar.inference.proofs import Found, Plan, ProofSearch
from dplastar.loading.rewriting import as_written
from dplastar.native.structs import NONE
from dplastar.results import Proof, ProofTree
from dplastar.runtime.session import Session
from dplastar.syntax.terms import NOT, Term, signature

_CONTROL = {",", ";", "call", "once", "true", NOT}


def best_proofs(session: Session, query: Signed, plan: Plan, count: int) -> list[Proof]:
    search = ProofSearch(session, session.goal(query.term()), plan)
    search.extend(count)
    if not search.proofs and not (search.exhausted and not search.errors()[0]):
        cause = f"no proof of {session.excerpt(query.term())} was found within the limits"
        raise search.depth_error() or search.obstacle or LimitError(cause)
    return [
        Proof(session.show(session.term(found.answer)), math.exp(-found.cost), _tree(search, found))
        for found in search.proofs
    ]


def _history(search: ProofSearch, path: int) -> list[tuple[int, int, int]]:
    events = []
    while path != NONE:
        event = search.state.events[path]
        events.append((event.happening, event.subject, event.depth))
        path = event.previous
    return events[::-1]


def _tree(search: ProofSearch, found: Found) -> ProofTree:
    """Each goal is proved after the deeper ones that it rests on, so those lie on top of the stack."""
    session, probability = search.session, None
    stack: list[tuple[int, ProofTree]] = []
    for happening, subject, depth in _history(search, found.path):
        if happening == Happening.CHOSEN:
            probability = session.machine.formula.weights[subject]
        elif happening == Happening.REFUTED:
            stack.append((depth, ProofTree(session.excerpt(Term(NOT, as_written(session.term(subject)))))))
        elif happening == Happening.PROVED:
            children = []
            while stack and stack[-1][0] > depth:
                children.append(stack.pop()[1])
            stack += [(depth, tree) for tree in _shown(session, subject, probability, children[::-1], depth)]
            probability = None
    return stack[0][1]


def _shown(
    session: Session, term: int, probability: float | None, children: list[ProofTree], depth: int
) -> list[ProofTree]:
    """The goal's tree, or its children if the goal is only plumbing."""
    goal = as_written(session.term(term))
    name = signature(goal)[0]
    if depth and (name in _CONTROL or name.startswith("$")):
        return children
    text = session.excerpt(goal)
    if children and children[0].goal == text:  # the same predicate under a hidden name
        probability, children = children[0].probability, [*children[0].children, *children[1:]]
    return [ProofTree(text, probability, tuple(children))]
