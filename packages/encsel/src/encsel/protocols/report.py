"""What `solve` and `decode` print: JSON, the competition's form for OPB, or plain assignments."""

from collections.abc import Iterable
from typing import Any

from encsel.protocols import competition
from encsel.result import Result

_REPORTED = ("status", "objective", "solution", "bound", "stopped_by", "interrupted")
_MEASURED = ("seconds", "variables", "clauses", "configuration", "encodings")


def as_json(result: Result, is_listing: bool = False) -> dict[str, Any]:
    keys = (*_REPORTED, *(("count", "solutions") if is_listing else ()), *_MEASURED)
    return {key: getattr(result, key) for key in keys}


def _print(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        print(text, flush=True)


class TextReport:
    def __init__(self, is_opb: bool, is_listing: bool = False) -> None:
        self._is_opb = is_opb
        self._is_listing = is_listing

    @property
    def wants_each_solution(self) -> bool:
        return self._is_opb or self._is_listing

    def show_each(self, result: Result) -> None:
        if self._is_listing:
            _print([*self._values(result), "c" if self._is_opb else ""])
        else:
            _print(competition.progress_lines(result))

    def show_end(self, result: Result) -> None:
        values = [] if result.count else self._values(result)
        if self._is_opb:
            _print([f"c {self._summary(result)}", competition.answer_line(result), *values])
        else:
            _print([*values, self._summary(result)])

    def _values(self, result: Result) -> Iterable[str]:
        if self._is_opb:
            return competition.value_lines(result)
        return (f"{name} = {str(value).lower()};" for name, value in (result.solution or {}).items())

    def _summary(self, result: Result) -> str:
        facts = [
            (result.status, True),
            (f"objective {result.objective}", result.objective is not None),
            (f"bound {result.bound}", result.bound not in (None, result.objective)),
            (f"{result.count:,} solution{'s' * (result.count != 1)}", self._is_listing),
            (f"stopped by {result.stopped_by}", result.stopped_by is not None),
        ]
        size = f" ({result.seconds:.2f} s, {result.clauses:,} clauses)" if result.seconds else ""
        return ", ".join(fact for fact, applies in facts if applies) + size
