"""Rewrites that concern several clauses at once. Each takes rules and returns rules."""

from collections import defaultdict

from dplastar.loading.reader import Listing
from dplastar.loading.rules import Rule, defined_by, positive, renamed, rule_of
from dplastar.syntax.terms import CONS, NOT, Signature, Term, Value, Var, arguments, compound, signature

_SHARED = {(":", 2), ("query", 1), ("evidence", 1), ("evidence", 2)}
"""Predicates that every file may add to."""


def hidden_name(role: str, name: str) -> str:
    return f"${role} {name}"


def written_name(name: str) -> str:
    """A predicate's name as it stands in the program."""
    while name.startswith("$") and " " in name:
        name = name.partition(" ")[2]
    return name


def as_written(goal: Value) -> Value:
    """A goal or a head, without the hidden name that a rewrite may have given it."""
    name, arity = signature(goal)
    written = compound(written_name(name), arguments(goal)) if arity >= 0 else goal
    return Term(NOT, written) if name.startswith(hidden_name("against", "")) else written


def _general(name: str, arity: int) -> Value:
    return compound(name, [Var(f"A{position}") for position in range(arity)])


def imported_rules(listing: Listing, own: list[Rule]) -> list[Rule]:
    """The rules of modules and libraries. Those that clash with the program's own get hidden names."""
    taken, rules = defined_by(own) - _SHARED, []
    modules = [(exports, list(map(rule_of, clauses))) for exports, clauses in listing.modules]
    for number, (exports, module) in enumerate(modules):
        exported = {arguments(export) for export in exports}
        elsewhere = {key for _, other in modules if other is not module for key in defined_by(other)}
        clashes = defined_by(module) & (taken | (elsewhere - exported)) - _SHARED
        rules += renamed(module, {key: hidden_name(f"module{number}", key[0]) for key in clashes})
    library = list(map(rule_of, listing.library))
    clashes = defined_by(library) & (taken | defined_by(rules)) - _SHARED
    return rules + renamed(library, {key: hidden_name("library", key[0]) for key in clashes})


def without_negated_heads(rules: list[Rule]) -> list[Rule]:
    """A predicate with negated heads holds if some rule is for it and none is against it."""
    contested = {
        signature(positive(head)): rule.statement
        for rule in rules
        for head in rule.heads
        if type(head) is Term and head.name == NOT and not rule.statement.source.is_library
    }
    if not contested:
        return rules

    def side(head: Value) -> Value:
        key, role = signature(positive(head)), "for" if positive(head) is head else "against"
        return compound(hidden_name(role, key[0]), arguments(positive(head))) if key in contested else head

    rules = [rule._replace(heads=tuple(map(side, rule.heads))) for rule in rules]
    for key, statement in contested.items():
        head = _general(*key)
        rules.append(Rule((head,), (), (side(head), Term(NOT, side(Term(NOT, head)))), statement))
    return rules


def _scanned_position(rule: Rule) -> int | None:
    """Where the list is, if the rule reads `p(A, [_|Tail], B) :- p(A, Tail, B)`."""
    head, goal = arguments(rule.heads[0]), arguments(rule.goals[0])
    changed = [position for position in range(len(head)) if head[position] != goal[position]]
    if len(changed) != 1 or signature(head[changed[0]]) != (CONS, 2):
        return None
    item, tail = arguments(head[changed[0]])
    distinct = len({item, *goal}) == len(goal) + 1 and all(type(part) is Var for part in (item, *goal))
    return changed[0] if distinct and tail == goal[changed[0]] else None


def with_linear_scans(rules: list[Rule]) -> list[Rule]:
    """Rewrite predicates that end like `member/2` to try their other clauses on each suffix of the list.

    As written, each suffix would get a table with the answers of all later ones, which is quadratic.
    """
    scans: dict[Signature, tuple[int, int]] = {}
    for index, rule in enumerate(rules):
        if (
            len(rule.goals) == 1
            and not rule.probabilities
            and signature(rule.goals[0]) == signature(rule.heads[0])
        ):
            position = _scanned_position(rule)
            if position is not None:
                scans[signature(rule.heads[0])] = index, position
    if not scans:
        return rules
    clauses = defaultdict(list)
    for index, rule in enumerate(rules):
        for head in rule.heads:
            clauses[signature(head)].append(index)
    rules = list(rules)
    for key, (last, position) in scans.items():
        *earlier, final = clauses[key]
        if final != last or not earlier or any(len(rules[index].heads) > 1 for index in earlier):
            continue
        name, args = hidden_name("scan", key[0]), list(arguments(_general(*key)))
        for index in earlier:
            rules[index] = rules[index]._replace(heads=(Term(name, *arguments(rules[index].heads[0])),))
        whole, args[position] = args[position], Var("Suffix")
        goals = Term("$suffix", whole, args[position]), Term(name, *args)
        rules[last] = Rule((_general(*key),), (), goals, rules[last].statement)
    return rules
