"""Multiple-instance addition: a bag of pairs of digits is labelled with the sum of one pair."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from combicore.arrays import as_count
from dplastar.neural.model import Model
from dplastar.neural.neural_heuristic import NeuralHeuristic
from dplastar.tasks.digits import BASE, SIDE, Digits, lenet, readings
from dplastar.tasks.runs import Report, Run, program_text
from dplastar.training.batches import Batches

MAX_BAG = 1000
_SUMS, _FEATURES = 2 * BASE - 1, 64
_FIRST_BAG, _SECOND_BAG = 2, 4
_PEAK_RATE = 3e-3


@dataclass(frozen=True)
class Bags:
    size: int = 16
    heuristic: str = "neural"


class SumGuesser(nn.Module):
    """The heuristic. It pays only if it costs much less than reading the digits, so it sees them coarsely."""

    def __init__(self) -> None:
        super().__init__()
        self.image = nn.Sequential(nn.Linear((SIDE // 2) ** 2, 2 * _FEATURES), nn.ReLU())
        self.image.extend([nn.Linear(2 * _FEATURES, _FEATURES), nn.ReLU()])
        self.pair = nn.Sequential(
            nn.Linear(_FEATURES, 2 * _FEATURES), nn.ReLU(), nn.Linear(2 * _FEATURES, _SUMS)
        )

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        first, second = (self.image(images[..., ::2, ::2].flatten(1) + 1) for images in (left, right))
        return self.pair(first + second).softmax(1)


def bag_batches(data: Digits, size: int, batch_size: int = 32) -> Batches:
    """The images form fixed pairs, and there are as many bags. Each draws its pairs uniformly."""
    count = len(data.labels) // 2
    images, labels = data.images[: 2 * count].unflatten(0, (-1, 2)), data.labels[: 2 * count].reshape(-1, 2)
    bags = torch.randint(count, (count, size))
    labelling = bags[torch.arange(count), torch.randint(size, (count,))]
    queries = [f"bag({size}, {total})" for total in labels.sum(1)[labelling.numpy()].tolist()]
    return Batches(
        queries, {"pairs": bags}, size=batch_size, transform=lambda own: {"images": images[own["pairs"]]}
    )


def train_mil(train: Digits, test: Digits, task: Bags, run: Run) -> Report:
    as_count(task.size, "the size of a bag", 1, MAX_BAG)
    torch.manual_seed(run.seed)
    network = lenet()
    learned = NeuralHeuristic("addition/3", SumGuesser(), range(_SUMS))
    heuristic = learned if task.heuristic == "neural" else task.heuristic
    model = Model(program_text("mil"), {"digit_net": network}, top_k=1, heuristic=heuristic)
    stages = [
        run.stage(bag_batches(train, min(_FIRST_BAG, task.size)), 0.3, _PEAK_RATE, exact=True),
        run.stage(bag_batches(train, min(_SECOND_BAG, task.size)), 0.3, _PEAK_RATE),
        run.stage(bag_batches(train, task.size), 0.4, _PEAK_RATE / 3),
    ]
    history = run.fit(model, stages, task)
    return Report(model, history, {"test_accuracy": float((readings(network, test) == test.labels).mean())})
