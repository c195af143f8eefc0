"""The pseudo-Boolean competitions' lines: `o` for each better cost, `s` for the answer, `v` for values."""

from collections.abc import Iterator

from encsel.result import Result, Status

_ANSWERS = {
    Status.SAT: "SATISFIABLE",
    Status.FEASIBLE: "SATISFIABLE",
    Status.OPTIMAL: "OPTIMUM FOUND",
    Status.UNSAT: "UNSATISFIABLE",
    Status.UNKNOWN: "UNKNOWN",
}
_LITERALS_PER_LINE = 16


def progress_lines(result: Result) -> list[str]:
    return [] if result.objective is None else [f"o {result.objective}"]


def answer_line(result: Result) -> str:
    return f"s {_ANSWERS[result.status]}"


def value_lines(result: Result) -> Iterator[str]:
    literals = [name if value else f"-{name}" for name, value in (result.solution or {}).items()]
    for first in range(0, len(literals), _LITERALS_PER_LINE):
        yield " ".join(["v", *literals[first : first + _LITERALS_PER_LINE]])
