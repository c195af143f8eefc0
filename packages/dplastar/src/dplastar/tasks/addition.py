"""Learning to read digits from the sums of numbers alone."""

from dataclasses import dataclass
from functools import cache

import torch

from combicore.arrays import Int64s, as_count
from dplastar.neural.model import Model
from dplastar.syntax.terms import Term, Value, make_list
from dplastar.tasks.augmentation import distorted
from dplastar.tasks.digits import BASE, Digits, lenet, readings
from dplastar.tasks.runs import Report, Run, program_text
from dplastar.training.batches import Batches

MAX_DIGITS = 100
IMAGES_PER_BATCH = 64
PEAK_RATE = 4e-3
_LABELLED_SHARE = 0.05


@dataclass(frozen=True)
class Addition:
    digits: int = 1
    program: str = "carry"
    top_k: int | None = None
    heuristic: str = "uniform-cost"
    explores: bool = False
    labelled: int = 0
    """A curriculum: this many images come first, with their digits."""
    augments: bool = True


@cache
def _operand(first: int, digits: int) -> Value:
    return make_list(Term("tensor", Term("images", first + place)) for place in range(digits))


def addition_query(digits: int, total: Value) -> Term:
    """The first `digits` images of a row are one number, least significant first, and the rest the other."""
    return Term("addition", _operand(0, digits), _operand(digits, digits), total)


def sums_of(labels: Int64s, digits: int) -> list[int]:
    """The sum for each run of 2 × `digits` labels."""
    rows = labels[: len(labels) - len(labels) % (2 * digits)].reshape(-1, 2, digits).sum(1).tolist()
    return [sum(column * BASE**place for place, column in enumerate(row)) for row in rows]


def sum_batches(data: Digits, task: Addition) -> Batches:
    """The sums are drawn up once, using each image once. Only their order changes between epochs."""
    width, totals = 2 * task.digits, sums_of(data.labels, task.digits)
    queries = {total: addition_query(task.digits, total) for total in set(totals)}
    return Batches(
        [queries[total] for total in totals],
        {"images": data.images[: len(totals) * width].unflatten(0, (-1, width))},
        size=max(IMAGES_PER_BATCH // width, 1),
        transform=distorted if task.augments else dict,
    )


def _labelled_batches(data: Digits, count: int) -> Batches:
    """Repeated up to the size of the whole set, so that an epoch takes as long as one of sums."""
    rows = torch.arange(len(data.labels)) % count
    queries = [f"digit(tensor(images), {label})" for label in data.labels[rows].tolist()]
    return Batches(
        queries,
        {"rows": rows},
        size=IMAGES_PER_BATCH,
        transform=lambda own: {"images": data.images[own["rows"]]},
    )


def train_addition(train: Digits, test: Digits, task: Addition, run: Run) -> Report:
    as_count(task.digits, "digits", 1, min(MAX_DIGITS, len(train.labels) // 2, len(test.labels) // 2))
    as_count(task.labelled, "labelled", 0, len(train.labels))
    torch.manual_seed(run.seed)
    network = lenet()
    model = Model(
        program_text(task.program),
        {"digit_net": network},
        top_k=task.top_k,
        heuristic=task.heuristic,
        explores=task.explores,
    )
    stages = [run.stage(sum_batches(train, task), 1 - _LABELLED_SHARE * bool(task.labelled), PEAK_RATE)]
    if task.labelled:
        stages.insert(
            0, run.stage(_labelled_batches(train, task.labelled), _LABELLED_SHARE, PEAK_RATE, exact=True)
        )
    history = run.fit(model, stages, task)
    read = readings(network, test)
    pairs = zip(sums_of(read, task.digits), sums_of(test.labels, task.digits), strict=True)
    right = [ours == true for ours, true in pairs]
    scores = {"test_accuracy": sum(right) / len(right), "digit_accuracy": float((read == test.labels).mean())}
    return Report(model, history, scores)
