"""The learned heuristic of the DPLA* paper: a network that guesses a goal's probability."""

from collections.abc import Iterable

from torch import nn

from combicore.errors import InputError
from dplastar.syntax.terms import Value, parse_signature


class NeuralHeuristic(nn.Module):
    """Estimates the ground goals of a predicate such as "addition/3".

    `network` takes a batch for each argument but the last, and gives a distribution over `values`, which the
    last may have. Were it free to rate each goal alone, training would raise every estimate to 1.
    """

    def __init__(self, predicate: str, network: nn.Module, values: Iterable[Value]) -> None:
        super().__init__()
        self.name, self.arity = parse_signature(predicate)
        if not self.name or self.arity < 1:
            raise InputError(f'a heuristic\'s predicate must look like "addition/3", not {predicate!r}')
        self.network = network
        self.columns = {value: column for column, value in enumerate(dict.fromkeys(values))}
