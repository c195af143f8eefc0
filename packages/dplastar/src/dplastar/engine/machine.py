"""The state of resolution.

Terms are immutable and unique, with variables numbered from 0 in order of appearance. Only the clause that
is running has bindings. At a call, its variables are copied into a frame, and each answer to the call
restores them. So tabling and search can both set a derivation aside and resume it any number of times, at a
cost that does not grow with its depth.
"""

from enum import IntEnum, auto

from dplastar.engine.formula import Formula
from dplastar.native.compiling import struct
from dplastar.native.containers import PairMap, Pool
from dplastar.native.structs import Owner, Row, Struct, Vector


@struct
class Step(Row):
    op: int
    detail: int
    goal: int


@struct
class Clause(Row):
    head: int
    variables: int
    first_step: int
    previous: int
    """Of the same predicate."""


@struct
class Predicate(Row):
    last_clause: int
    clauses: int
    indexed: int
    """A bit for each argument that has an index."""


@struct
class Posting(Row):
    """A clause in a bucket of an index."""

    clause: int
    previous: int
    count: int
    """Of this posting and those before it."""


@struct
class Database(Struct):
    steps: Vector[Step]
    clauses: Vector[Clause]
    predicates: Vector[Predicate]
    predicate_of_functor: PairMap
    postings: Vector[Posting]
    buckets: PairMap
    distributions: Vector[int]
    """The probabilities of each probabilistic clause, as a term over the variables of its key."""
    unknown_fails: bool


@struct
class Reference(Row):
    """A term whose variable i is bound in slot `base + i`."""

    term: int
    base: int
    position: int
    """How many of its arguments have been dealt with."""


@struct
class Binding(Row):
    term: int
    base: int
    number: int
    """Of an unbound variable, in the copy that is being made."""


@struct
class Number(Row):
    is_float: bool
    whole: int
    real: float
    """Set for integers too."""
    span: int
    """While looking ahead, an integer may be anything up to this much more, in steps of `stride`."""
    stride: int


@struct
class Frame(Row):
    """A clause that waits for answers to `goal`."""

    clause: int
    step: int
    """The one to go on with."""
    caller: int
    depth: int
    saved: int
    """Where the values of the clause's variables start."""
    slots: int
    variables: int
    """Within those values. The goal's come first."""
    goal: int
    goal_variables: int
    subject: int
    """The goal's table, or the random variable whose value is being picked."""
    estimate: float
    """A heuristic's cost for the goals that are open after this one."""


class Job(IntEnum):
    """What a task does with its frame. Its cursor is the clause, answer, number or value to use."""

    CLAUSE = 0
    ANSWERS = auto()
    REPLY = auto()
    RANGE = auto()
    SUFFIXES = auto()
    VALUE = auto()
    CONTINUE = auto()
    # Tabling
    FINISH = auto()
    CONSUME = auto()
    RELEASE = auto()
    # Search
    EXPAND = auto()
    RETRY = auto()


@struct
class Task(Row):
    job: int
    frame: int
    cursor: int
    path: int
    """What the derivation has assumed so far, in the terms of its driver."""


class Outcome(IntEnum):
    """Why a clause stopped running."""

    FAILED = 0
    EXIT = auto()
    STOP = auto()
    CALL = auto()
    COMPLETE = auto()
    ASSUME = auto()
    PICK = auto()
    FOREIGN = auto()


class Status(IntEnum):
    """Why a driver returned to Python."""

    DONE = 0
    PAUSED = auto()
    FOREIGN = auto()
    PROOF = auto()
    NEEDS_TABLE = auto()
    NEEDS_WEIGHTS = auto()
    NEEDS_ESTIMATE = auto()


@struct
class Table(Row):
    first_answer: int
    last_answer: int
    last_consumer: int
    complete: bool
    keeps_duplicates: bool
    any_answer: int
    """The literal that holds if some answer does, once it has been asked for."""


@struct
class Answer(Row):
    term: int
    variables: int
    literal: int
    has_own_gate: bool
    next: int


@struct
class Consumer(Row):
    """A frame that waits on a table that may still grow."""

    frame: int
    path: int
    last_seen: int
    scheduled: bool
    previous: int


@struct
class Assumption(Row):
    literal: int
    previous: int


@struct
class Tabling(Struct):
    tables: Vector[Table]
    table_of_goal: PairMap
    answers: Vector[Answer]
    answer_of_term: PairMap
    consumers: Vector[Consumer]
    assumptions: Vector[Assumption]
    tasks: Vector[Task]
    incomplete: Vector[int]
    oldest_needed: int
    """The oldest incomplete table that the one being filled depends on."""


@struct
class Request(Row):
    example: int
    clause: int
    """The number of a probabilistic clause."""
    term: int
    """Its distribution, or the goal to estimate."""
    offset: int
    """Where the answer starts, or NONE."""


@struct
class Exchange(Struct):
    """The requests to a model, and its answers."""

    is_open: bool
    example: int
    """The row of the batch that is being worked on."""
    requests: Vector[Request]
    request_of: PairMap
    answers: Vector[float]
    proved: Vector[int]
    """The requests for estimates whose goals are part of a proof."""
    kept: Pool
    kept_of_term: PairMap
    waiting: Vector[int]


@struct
class Machine(Owner):
    terms: Pool
    database: Database
    formula: Formula
    tabling: Tabling
    exchange: Exchange
    frames: Vector[Frame]
    saved: Vector[int]
    atom_ranks: Vector[int]
    """Each symbol's place in alphabetical order, from the first comparison on."""
    # The clause that is running
    clause: int
    step: int
    caller: int
    path: int
    bindings: Vector[Binding]
    # What its outcome is about
    frame: int
    goal: int
    literal: int
    table: int
    reply: int
    # Scratch space
    numbered: Vector[int]
    pending: Vector[Reference]
    operands: Vector[Number]
    integers: Vector[int]
    reals: Vector[float]
    saw_unbound: bool
    """Whether a test, a negation or Python has met a variable, so that binding it earlier could matter."""
    looks_ahead: bool
    # Limits
    work: int
    max_depth: int
