"""ProbLog's operators. A higher priority binds less tightly."""

from typing import NamedTuple

ARGUMENT_PRIORITY = 999


class Operator(NamedTuple):
    priority: int
    left: int
    """The highest priority that the left operand may have."""
    right: int


def _table(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    return {
        name: Operator(priority, priority - (form[0] != "y"), priority - (form[-1] != "y"))
        for priority, form, names in rows
        for name in names.split()
    }


INFIX = _table(
    (1200, "xfx", ":- <- -->"),
    (1100, "xfy", "; |"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ", &"),
    (950, "xfx", ":: ~"),
    (700, "xfx", r"= \= == \== =@= \=@= @< @> @=< @>= =.. is as =:= =\= < > =< >= => ~= ~< ~> ~=< ~>="),
    (600, "xfy", ":"),
    (500, "yfx", r"+ - /\ \/ # >< xor"),
    (400, "yfx", "* / // << >> mod rem div rdiv"),
    (300, "xfy", "^"),
    (200, "xfx", "**"),
)
PREFIX = _table((1200, "fx", ":- ?-"), (900, "fy", r"\+ not"), (200, "fy", "- + \\"))
