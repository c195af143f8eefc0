"""How much work a query may take."""

from dataclasses import dataclass, fields

from combicore.errors import InputError

MAX_INTEGER_BITS = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Work is counted in steps, not seconds, so that a program gives the same result on any machine."""

    depth: int = 1_000_000
    """Calls nested within each other."""
    steps: int = 200_000_000
    """Steps of resolution, for grounding a program."""
    memory_mb: int = 2_000
    """Held by resolution, and again by each way of compiling."""
    compile_steps: int = 250_000_000
    """Steps for compiling a ground program into a circuit."""
    search_steps: int = 50_000_000
    """Steps of resolution, for a search that has no time limit."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, int) or not 0 < value < 2**60:
                raise InputError(f"the limit `{field.name}` must be a positive integer, not {value!r}")
