"""The clauses of a program, and indexes on their arguments that are built when a call first needs them."""

from dplastar.engine.codes import TAG_MASK, Op, Tag
from dplastar.engine.machine import Database, Job, Machine, Task
from dplastar.engine.store import RANGE, argument, functor
from dplastar.errors import CallModeError, UnknownClause
from dplastar.native.compiling import entry, routine
from dplastar.native.containers import LENGTH_MASK, Pool, insert, lookup
from dplastar.native.primitives import add, resize
from dplastar.native.structs import NONE, Vector

ROOT_STEP = 1
"""Where a query's frame goes on. The step before it completes the query."""
_FEW_CLAUSES = 8
_INDEXED_ARGUMENTS = 16


@entry
def load_clauses(machine: Machine) -> None:
    """Add the clauses that `saved` describes, taking each head and goal in turn from `integers`.

    A clause is described by its numbers of variables and of steps, then the op and detail of each step.
    """
    database, shapes, terms = machine.database, machine.saved, machine.integers
    add(database.steps, op=Op.COMPLETE)
    add(database.steps, op=Op.STOP)
    shape, term = 0, 0
    while shape < shapes.size:
        head, variables, steps = terms[term], shapes[shape], shapes[shape + 1]
        header = functor(machine.terms, head)
        index = lookup(database.predicate_of_functor, header, 0)
        if index == NONE:
            index = add(database.predicates, last_clause=NONE)
            insert(database.predicate_of_functor, header, 0, index)
        predicate = database.predicates[index]
        predicate.clauses += 1
        predicate.last_clause = add(
            database.clauses,
            head=head,
            variables=variables,
            first_step=database.steps.size,
            previous=predicate.last_clause,
        )
        for _ in range(steps):
            shape, term = shape + 2, term + 1
            add(database.steps, op=shapes[shape], detail=shapes[shape + 1], goal=terms[term])
        add(database.steps, op=Op.EXIT, goal=head)
        shape, term = shape + 2, term + 1


@routine
def _build_index(database: Database, terms: Pool, predicate: int, position: int) -> None:
    """File each clause under its argument, or under NONE if that has variables."""
    index, clause = predicate * _INDEXED_ARGUMENTS + position, database.predicates[predicate].last_clause
    while clause != NONE:
        key = argument(terms, database.clauses[clause].head, position)
        key = key if key & TAG_MASK < Tag.OPEN else NONE
        previous = lookup(database.buckets, index, key)
        posting = add(
            database.postings, clause=clause, previous=previous, count=_count(database, previous) + 1
        )
        insert(database.buckets, index, key, posting)
        clause = database.clauses[clause].previous
    database.predicates[predicate].indexed |= 1 << position


@routine
def _count(database: Database, posting: int) -> int:
    return 0 if posting == NONE else database.postings[posting].count


@routine
def _may_match(terms: Pool, head: int, goal: int) -> bool:
    for position in range(functor(terms, goal) & LENGTH_MASK):
        one, other = argument(terms, head, position), argument(terms, goal, position)
        tag = max(one & TAG_MASK, other & TAG_MASK)
        if one != other and (
            tag < Tag.OPEN or (tag == Tag.OPEN and functor(terms, other) not in (RANGE, functor(terms, one)))
        ):
            return False
    return True


@routine
def _list_indexed(machine: Machine, predicate: int, goal: int) -> bool:
    """List the clauses that the most selective ground argument leaves, in order. False if there is none."""
    database, terms = machine.database, machine.terms
    fewest, keyed, unkeyed = database.predicates[predicate].clauses, NONE, NONE
    for position in range(min(functor(terms, goal) & LENGTH_MASK, _INDEXED_ARGUMENTS)):
        key = argument(terms, goal, position)
        if key & TAG_MASK >= Tag.OPEN or fewest <= _FEW_CLAUSES:
            continue
        if not database.predicates[predicate].indexed >> position & 1:
            _build_index(database, terms, predicate, position)
        index = predicate * _INDEXED_ARGUMENTS + position
        exact, general = lookup(database.buckets, index, key), lookup(database.buckets, index, NONE)
        count = _count(database, exact) + _count(database, general)
        if count < fewest:
            fewest, keyed, unkeyed = count, exact, general
    if fewest == database.predicates[predicate].clauses:
        return False
    postings, listed = database.postings, machine.integers
    resize(listed, fewest)
    for place in range(fewest):
        if keyed == NONE or (unkeyed != NONE and postings[unkeyed].clause < postings[keyed].clause):
            keyed, unkeyed = unkeyed, keyed
        listed[place], keyed = postings[keyed].clause, postings[keyed].previous
    return True


@routine
def push_clauses(machine: Machine, tasks: Vector[Task], frame: int, path: int) -> None:
    """Add a task for each clause that may resolve a frame's goal, with the first clause on top."""
    database, goal = machine.database, machine.frames[frame].goal
    header = functor(machine.terms, goal)
    predicate = lookup(database.predicate_of_functor, header, 0)
    if predicate == NONE:
        machine.goal = goal
        if header == NONE:
            raise CallModeError("only an atom or a compound term can be called")
        if not database.unknown_fails:
            raise UnknownClause("no clauses found")
        return
    listed = machine.integers
    indexed = database.predicates[predicate].clauses > _FEW_CLAUSES and _list_indexed(
        machine, predicate, goal
    )
    clause = database.predicates[predicate].last_clause
    for place in range((listed.size if indexed else database.predicates[predicate].clauses) - 1, -1, -1):
        if indexed:
            clause = listed[place]
        machine.work += 1
        if _may_match(machine.terms, database.clauses[clause].head, goal):
            add(tasks, job=Job.CLAUSE, frame=frame, cursor=clause, path=path)
        clause = database.clauses[clause].previous
