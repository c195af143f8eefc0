"""A trained selector with the names of what it reads and chooses, and its file."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from combicore.arrays import Floats, Int64s
from combicore.errors import InputError, LimitError
from combicore.files import StrPath, read_bytes, write_bytes
from combicore.stored import check_version, reporting_damage
from encsel.encodings.configuration import Configuration
from encsel.features.sets import PARTS, computed, part_of
from encsel.presolve.problem import Problem
from encsel.selection.forest import Forest
from encsel.selection.rule import Boosted, Judge, Neighbours, Rule, Votes
from encsel.translate.survey import Survey

FORMAT, VERSION = "encsel selector", 1
MAX_SELECTOR_BYTES = 2**30

_JUDGES: dict[str, Any] = {"neighbours": Neighbours, "votes": Votes, "boosted": Boosted}
# What the tables of Ulrich-Oltean, Nightingale and Walker call our encodings and features.
_THEIR_ENCODINGS = {"swc": "gswc", "gpw": "ggpw", "lpw": "glpw", "ggth": "ggt"}
_THEIR_FEATURES = {"sarofe_pbs_": "pb_", "sarofe_sums_": "li_"}


@dataclass(frozen=True, eq=False)
class Selector:
    rule: Rule
    configurations: Sequence[str]
    """The name of each column of the training times."""
    feature_names: Sequence[str]
    typical: Floats
    """The median of each feature in training."""
    method: str

    @property
    def portfolio(self) -> list[str]:
        return [self.configurations[column] for column in self.rule.portfolio]

    def choose(self, survey: Survey, cores: int = 1) -> list[Configuration]:
        return self.runnable(self.rule.choose([self.features_of(survey)], cores)[0])

    def features_of(self, survey: Survey) -> list[float]:
        return list(map(computed(survey, self._parts).__getitem__, self._own_feature_names))

    def check_runnable(self) -> None:
        """A selector can be trained on any table, but drives the solver only if it speaks of encsel."""
        known = computed(Survey(Problem([], [], {}), [], [], 0), PARTS)
        for name in self._own_feature_names:
            if name not in known:
                raise InputError(f"this selector needs the feature {name!r}, which encsel does not compute")
        self.runnable(self.rule.portfolio)

    @cached_property
    def _parts(self) -> set[str]:
        return {part for name in self._own_feature_names if (part := part_of(name))}

    @cached_property
    def _own_feature_names(self) -> list[str]:
        names = list(self.feature_names)
        for theirs, ours in _THEIR_FEATURES.items():
            names = [name.replace(theirs, ours) for name in names]
        return names

    def runnable(self, columns: Int64s) -> list[Configuration]:
        """A choice is a preference: on a problem unlike any in training it must not blow up."""
        spellings = _THEIR_ENCODINGS | ({"ggt": "ggtd"} if "ggth_ggth" in self.configurations else {})
        pairs = [self.configurations[column].split("_") for column in columns]
        names = ["_".join(spellings.get(half, half) for half in pair) for pair in pairs]
        return [Configuration.parse(name, is_binding=False) for name in names]

    def save(self, path: StrPath) -> None:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "method": self.method,
            "configurations": list(self.configurations),
            "features": list(self.feature_names),
        }
        arrays: dict[str, Any] = {"portfolio": self.rule.portfolio, "typical": self.typical}
        for judge in self.rule.judges:
            fields = judge._asdict()
            fields |= fields.pop("forest")._asdict()
            arrays |= {f"{type(judge).__name__.lower()}.{name}": value for name, value in fields.items()}
        file = io.BytesIO()
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        write_bytes(path, file.getvalue())

    @classmethod
    def load(cls, path: StrPath) -> "Selector":
        file = io.BytesIO(read_bytes(path, MAX_SELECTOR_BYTES))
        with (
            reporting_damage(path, "a selector from `encsel train`"),
            NpzFile(file, allow_pickle=False) as arrays,
        ):
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_SELECTOR_BYTES:
                raise LimitError(f"a selector may hold at most {MAX_SELECTOR_BYTES:,} bytes", path)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError("it has another format")
            check_version(path, "encsel", header["version"], VERSION)
            return cls._from_arrays(header, arrays)

    @classmethod
    def _from_arrays(cls, header: Any, arrays: Any) -> "Selector":
        configurations, features = (list(map(str, header[key])) for key in ("configurations", "features"))
        judges = tuple(_judge(kind, arrays, len(features)) for kind in _JUDGES if f"{kind}.roots" in arrays)
        rule = Rule(arrays["portfolio"], judges)
        selector = cls(
            rule, configurations, features, arrays["typical"].reshape(len(features)), header["method"]
        )
        if not selector.portfolio:
            raise ValueError("its portfolio is empty")
        rule.scores([selector.typical])  # arrays that do not fit together show here, where that can be named
        return selector


def _judge(kind: str, arrays: Any, width: int) -> Judge:
    forest = Forest(*(arrays[f"{kind}.{name}"] for name in Forest._fields))
    if not forest.is_sound(width):
        raise ValueError("a broken tree")
    return _JUDGES[kind](forest, *(arrays[f"{kind}.{name}"][()] for name in _JUDGES[kind]._fields[1:]))


@cache
def shipped_selector() -> Selector:
    return Selector.load(Path(__file__).with_name("shipped.npz"))
