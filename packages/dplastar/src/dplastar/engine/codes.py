"""The numbers that the loader and the kernels agree on."""

from enum import IntEnum, auto

TAG_BITS = 3
TAG_MASK = (1 << TAG_BITS) - 1
MAX_SMALL_INTEGER = (1 << 60) - 1


class Tag(IntEnum):
    """The low bits of a term. The rest is a number, a symbol or an offset in the pool of terms."""

    INTEGER = 0
    BIG_INTEGER = auto()
    FLOAT = auto()
    STRING = auto()
    ATOM = auto()
    GROUND = auto()
    """A compound without variables."""
    OPEN = auto()
    """A compound with variables."""
    VARIABLE = auto()


class Symbol(IntEnum):
    """The symbols that kernels know. RESERVED spells them."""

    FLOAT = 0
    NIL = auto()
    CONS = auto()
    MINUS = auto()
    PLUS = auto()
    TIMES = auto()
    DIVIDE = auto()
    FLOOR_DIVIDE = auto()
    MOD = auto()
    MIN = auto()
    MAX = auto()
    ABS = auto()
    ROUND = auto()
    NETWORK = auto()
    WEIGHTS = auto()
    KEY = auto()
    RANGE = auto()


RESERVED = (
    "$float",
    "[]",
    ".",
    "-",
    "+",
    "*",
    "/",
    "//",
    "mod",
    "min",
    "max",
    "abs",
    "round",
    "$network",
    "$weights",
    "$key",
    "$range",
)


class Op(IntEnum):
    """What a step of a clause's body does with its goal."""

    EXIT = 0
    STOP = auto()
    CALL = auto()
    APPLY = auto()
    """call/N"""
    COMPLETE = auto()
    """Find all answers of a goal for the next step. The detail says whether duplicates count."""
    NONE_HOLDS = auto()
    HOLDS = auto()
    """Assume a literal of the ground formula, negated if the detail is 1."""
    CHOOSE = auto()
    """Assume one value of a random variable."""
    PICK = auto()
    """Try each value of a network's variable."""
    BETWEEN = auto()
    SUFFIX = auto()
    FOREIGN = auto()
    """Ask Python."""
    # The rest succeed at most once.
    UNIFY = auto()
    DIFFER = auto()
    SAME = auto()
    """The detail is 1 for ==, and 0 for its negation."""
    IS = auto()
    COMPARE = auto()
    """The detail is the set of outcomes that succeed, as for ORDER."""
    ORDER = auto()
    LENGTH = auto()
    COPY = auto()
    # The rest take one argument at most.
    HAS_TAG = auto()
    """The detail is a set of tags."""
    IS_GROUND = auto()
    LIST_ANSWERS = auto()
    FAIL = auto()


LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8

DECIMALS = 15
SMALLEST_ROUNDED = 1e-9
"""Floats are rounded to DECIMALS places, as in ProbLog, except for those that would lose most digits."""
SUM_TOLERANCE = 1e-6
"""How far the probabilities of a disjunction may add up past 1."""
ROUNDING_ERROR = 1e-12
"""A disjunction whose probabilities fall short of 1 by less than this always makes one head true."""
