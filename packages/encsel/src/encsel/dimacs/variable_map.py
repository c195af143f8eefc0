"""The variable map: which SAT literals spell each variable, and the model to check a solution against.

The file is JSON and holds the whole model, so that decoding needs neither the source nor the same release.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from combicore.csp.model import Model
from combicore.csp.records import (
    constraint_from_record,
    constraint_to_record,
    model_from_record,
    model_to_record,
)
from combicore.errors import InputError
from combicore.files import StrPath, read_text, write_bytes
from combicore.stored import check_version, reporting_damage
from encsel.presolve.problem import Definition, restored
from encsel.result import Result

FORMAT, VERSION = "encsel variable map", 1


class Spelling(NamedTuple):
    """A variable is `constant` plus the weights of the true literals."""

    constant: int
    literals: list[int]
    weights: list[int]


@dataclass(frozen=True)
class VariableMap:
    model: Model
    spellings: Mapping[int, Spelling]
    """By variable. Those with `definitions` are computed afterwards, from the last to the first."""
    definitions: Sequence[tuple[int, Definition]]
    num_vars: int

    def decode(self, true_literals: Collection[int]) -> Result:
        """The checked solution for a model of the formula. Variables that it does not list count as false."""
        if (highest := max(map(abs, true_literals), default=0)) > self.num_vars:
            raise InputError(
                f"the answer has variable {highest:,}, but the formula has only {self.num_vars:,}"
            )
        values = self._values({literal for literal in true_literals if literal > 0})
        for violation in self.model.violations(values):
            raise InputError(f"the answer is not a solution; is it for another formula? {violation:.200}")
        return Result.of(self.model, values, is_proved=False)

    def _values(self, true: set[int]) -> list[int]:
        values = [0] * max(len(self.spellings), len(self.model.domains))
        for variable, (constant, literals, weights) in self.spellings.items():
            terms = zip(literals, weights, strict=True)
            values[variable] = constant + sum(w for x, w in terms if (abs(x) in true) == (x > 0))
        return restored(values, self.definitions)[: len(self.model.domains)]

    def save(self, path: StrPath) -> None:
        write_bytes(path, self.as_json())

    def as_json(self) -> bytes:
        record = {
            "format": FORMAT,
            "version": VERSION,
            "num_vars": self.num_vars,
            "spellings": [self.spellings[variable]._asdict() for variable in range(len(self.spellings))],
            "definitions": [[variable, constraint_to_record(c)] for variable, c in self.definitions],
            "model": model_to_record(self.model),
        }
        return json.dumps(record, separators=(",", ":")).encode()

    @classmethod
    def load(cls, path: StrPath) -> "VariableMap":
        text = read_text(path)
        with reporting_damage(path, "a variable map from `encsel encode`"):
            record = json.loads(text)
            if record["format"] != FORMAT:
                raise ValueError("it has another format")
            check_version(path, "encsel", record["version"], VERSION)
            return cls._from_record(record)

    @classmethod
    def _from_record(cls, record: Any) -> "VariableMap":
        spellings = {variable: Spelling(**each) for variable, each in enumerate(record["spellings"])}
        definitions: Any = [(variable, constraint_from_record(c)) for variable, c in record["definitions"]]
        loaded = cls(model_from_record(record["model"]), spellings, definitions, int(record["num_vars"]))
        # Damage shows here, where it can be named.
        values = loaded._values(set())
        Result.of(loaded.model, values, is_proved=False)
        for constraint in loaded.model.constraints:
            constraint.holds(values)
        return loaded
