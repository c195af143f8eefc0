"""The paper's five experiments, each with the claims that it tests."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from combicore.errors import InputError
from satclr.evaluation.lab import BASELINES, LABELS, Lab, Task
from satclr.settings import STUDIES, Protocol, Training

MARGIN = 0.01
"""Accuracies nearer than this count as equal."""
PAPER_ACCURACY = {"sr": 0.93, "power-law": 0.947, "double-power-law": 0.892, "popularity-similarity": 0.956}
_RECIPES = ("pre-trained", "contrast alone")
_LABEL_COUNTS = (2, 10, LABELS, 1000, 10_000)
_PAPER_VIEWS = "ve:0.1,sc"
_PRESERVING = (Training.views, _PAPER_VIEWS, "cr:0.2,sc", "au:0.1", "up,pl,sc")
_AGNOSTIC = ("dc:0.2", "dv:0.2", "av:0.2", "lp:0.1", "sg:0.2")
_PAIRED = ("au:0.1", "cr:0.2", "ve:0.3", "sc")
_TRANSFERS = (Task("sr", 20), Task("sr", 40), Task("uniform"), *map(Task, list(PAPER_ACCURACY)[1:]))
_CLEARLY_ABOVE_CHANCE = 0.6
_FAR = 0.1


class Claim(NamedTuple):
    text: str
    holds: bool
    evidence: str


class Study(NamedTuple):
    """A table of accuracies from 0 to 1, by row and column, and what it says of the paper's claims."""

    name: str
    title: str
    heading: str
    columns: list[str]
    rows: dict[str, list[float]]
    claims: list[Claim]


def evaluate(
    studies: str | Iterable[str] = STUDIES,
    protocol: Protocol | None = None,
    on_run: Callable[[], None] | None = None,
) -> Iterator[Study]:
    """Run the named studies in turn. `on_run` is called after each measurement."""
    names = [name.strip().lower() for name in (studies.split(",") if isinstance(studies, str) else studies)]
    if unknown := [name for name in names if name not in STUDIES]:
        raise InputError(f"there is no study named {unknown[0]!r}; choose from {', '.join(STUDIES)}")
    lab = Lab(protocol or Protocol(), on_run)
    return (run_study(name, lab) for name in names)


def run_study(name: str, lab: Lab) -> Study:
    return dict(zip(STUDIES, (_labels, _augmentations, _pairs, _families, _transfer), strict=True))[name](lab)


def _at_least(text: str, first: float, second: float, lead: float = -MARGIN) -> Claim:
    return Claim(text, first >= second + lead, f"{first:.1%} against {second:.1%}")


def _both(lab: Lab, task: Task, **changes: Any) -> list[float]:
    return [lab.pretrained(task, **changes), lab.contrasted(task, **changes)]


def _labels(lab: Lab) -> Study:
    most = lab.protocol.max_labels
    tasks = [Task(labels=count) for count in _LABEL_COUNTS if count < most] + [Task(labels=most)]
    rows = {
        f"{task.labels:,}": [*_both(lab, task), lab.supervised(task), *lab.baselines(task)] for task in tasks
    }
    (ours, contrast, few, *_), (_, _, many, *_) = rows[f"{LABELS:,}"], rows[f"{most:,}"]
    claims = [
        _at_least(f"{LABELS} labels after pre-training match supervised training on {most:,}", ours, many),
        _at_least("So do they after contrast alone", contrast, many),
        _at_least(
            f"With {LABELS} labels, contrast alone is far ahead of supervised training", contrast, few, _FAR
        ),
    ]
    return Study(
        "labels",
        "Accuracy against labels, sr(10)",
        "labels",
        [*_RECIPES, "supervised", *BASELINES],
        rows,
        claims,
    )


def _augmentations(lab: Lab) -> Study:
    preserving, agnostic = (
        {views: lab.contrasted(Task(), views=views) for views in kind} for kind in (_PRESERVING, _AGNOSTIC)
    )
    best_agnostic, weakest = max(agnostic.values()), min(preserving["cr:0.2,sc"], preserving[_PAPER_VIEWS])
    claims = [
        _at_least(
            "The best preserving views are far ahead of all agnostic ones",
            max(preserving.values()),
            best_agnostic,
            _FAR,
        ),
        _at_least("So is the weaker of the paper's two, with cr and with ve", weakest, best_agnostic, _FAR),
        Claim(
            "Agnostic views stay near chance",
            best_agnostic < _CLEARLY_ABOVE_CHANCE,
            f"the best gets {best_agnostic:.1%}",
        ),
    ]
    rows = {f"preserving {views}": [value] for views, value in preserving.items()}
    rows |= {f"agnostic {views}": [value] for views, value in agnostic.items()}
    rows["assignment loss alone, no views"] = [lab.pretrained(Task(), assignment_share=1, views="")]
    rows |= {name: [value] for name, value in zip(BASELINES, lab.baselines(Task()), strict=True)}
    title = f"Contrast with preserving and with agnostic views, sr(10), {LABELS} labels"
    return Study("augmentations", title, "views", ["accuracy"], rows, claims)


def _pairs(lab: Lab) -> Study:
    table = {
        (first, second): lab.contrasted(Task(), views=first if first == second else f"{first},{second}")
        for first, second in product(_PAIRED, repeat=2)
    }
    best_pair = max(value for (first, second), value in table.items() if first != second)
    resolving = [value for pair, value in table.items() if {"cr:0.2", "ve:0.3"} & set(pair)]
    others = [value for pair, value in table.items() if not {"cr:0.2", "ve:0.3"} & set(pair)]
    claims = [
        _at_least(
            "A pair beats every single augmentation",
            best_pair,
            max(table[step, step] for step in _PAIRED),
            MARGIN,
        ),
        _at_least("The best views use resolution (cr or ve)", max(resolving), max(others), MARGIN),
    ]
    baselines = lab.baselines(Task())
    rows = {first: [*(table[first, second] for second in _PAIRED), *baselines] for first in _PAIRED}
    title = f"Contrast with pairs of augmentations, sr(10), {LABELS} labels; the diagonal has one alone"
    return Study("pairs", title, "first", [*(f"then {step}" for step in _PAIRED), *BASELINES], rows, claims)


def _families(lab: Lab) -> Study:
    rows, claims, most = {}, [], lab.protocol.max_labels
    for family, stated in PAPER_ACCURACY.items():
        task = Task(family)
        ours, contrast = _both(lab, task, family=family)
        agnostic = lab.contrasted(task, family=family, views=_AGNOSTIC[0])
        few, many = lab.supervised(task), lab.supervised(task._replace(labels=most))
        rows[family] = [ours, contrast, agnostic, few, many, *lab.baselines(task), stated]
        claims += [
            _at_least(f"On {family}, contrast alone reaches the paper's figure", contrast, stated, 0),
            _at_least(f"On {family}, it is far ahead of agnostic views", contrast, agnostic, _FAR),
            _at_least(f"On {family}, it matches supervised training on {most:,} labels", contrast, many),
        ]
    columns = [*_RECIPES, "agnostic", "supervised", f"supervised on {most:,}", *BASELINES, "the paper"]
    return Study("families", f"The four families, {LABELS} labels", "family", columns, rows, claims)


def _transfer(lab: Lab) -> Study:
    rows = {
        task.family + (f"({task.variables})" if task.variables else ""): [
            *_both(lab, task),
            *lab.baselines(task),
        ]
        for task in _TRANSFERS
    }
    claims = [
        _at_least(
            f"Contrast on sr(10) helps on {name}, beside the untrained encoder", contrast, untrained, MARGIN
        )
        for name, (_, contrast, untrained, *_) in rows.items()
    ]
    title = f"Pre-trained on sr(10), then {LABELS} labels of another size or family"
    return Study("transfer", title, "tested on", [*_RECIPES, *BASELINES], rows, claims)
