"""Tensor expressions, and their evaluation for a whole batch at once.

Resolution never touches a tensor: `nn/3` and the tensor builtins build terms. So a ground program can be
kept and reused with other inputs and other parameters.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from combicore.errors import InputError
from dplastar.loading.probabilities import NETWORK_CALL
from dplastar.syntax.printer import show
from dplastar.syntax.terms import CONS, Value, arguments, signature, split_list

_SOURCE, _CONSTANT, _LIST, _EMBED = "$source", "$constant", "$list", "$embed"

# Each works on one example.
_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "$add": torch.add,
    "$mul": torch.mul,
    "$dot": lambda left, right: (left * right).sum(),
    "$rbf": lambda left, right: torch.exp(-torch.linalg.vector_norm(left - right)),
    "$sigmoid": torch.sigmoid,
    "$max": lambda tensors: torch.stack(tensors).amax(0),
    "$mean": lambda tensors: torch.stack(tensors).mean(0),
    "$stack": torch.stack,
    "$cat": lambda tensors: torch.cat([torch.atleast_1d(tensor) for tensor in tensors]),
    "$list_to_tensor": lambda numbers: torch.stack(numbers).to(torch.get_default_dtype()),
    "$one_hot": lambda index, size: torch.eye(size)[index],
    "$tensor_index": lambda tensor, indexes: tensor[indexes],
}
_SETTINGS = {"$one_hot", "$tensor_index"}
"""Operations whose last argument is integers that set the shape of the result."""


class Expression(NamedTuple):
    """Expressions with the same `operation` and `setting` are evaluated together."""

    operation: str
    setting: Any
    operands: tuple["Expression", ...] = ()
    payload: Any = None


Item = tuple[int, Expression]
"""An expression, and the example of the batch that it belongs to."""


def expression_of(term: Value) -> Expression:
    if signature(term) == (CONS, 2):
        items = split_list(term)[0]
        return Expression(_LIST, len(items), tuple(map(expression_of, items)))
    if signature(term) != ("tensor", 1):
        return Expression(_CONSTANT, type(term), payload=term)
    inner = arguments(term)[0]
    name, args = signature(inner)[0], arguments(inner)
    if name == NETWORK_CALL:
        return Expression(name, (args[0], len(args)), tuple(map(expression_of, args[1:])))
    if name == _EMBED:
        return Expression(name, None, payload=show(args[0]))
    if name in _SETTINGS:
        return Expression(name, tuple(split_list(args[1])[0]) or args[1], (expression_of(args[0]),))
    if name in _OPERATIONS:
        operands = tuple(map(expression_of, args))
        return Expression(name, tuple(operand[:2] for operand in operands), operands)
    return Expression(_SOURCE, (name, len(args)), payload=args)


def reads_only(call: Expression, inputs: Container[str]) -> bool:
    """Whether a network's call takes its arguments straight from the batch's inputs."""
    return all(operand.operation == _SOURCE and operand.setting[0] in inputs for operand in call.operands)


@dataclass(frozen=True)
class Evaluator:
    networks: Mapping[str, Callable[..., Tensor]]
    embeddings: Mapping[str, Tensor]
    sources: Mapping[str, Any]
    inputs: Mapping[str, Tensor]
    """A row for each example."""

    def __call__(self, items: Sequence[Item]) -> Any:
        """The values of items of one shape, stacked. Each distinct item is evaluated once."""
        groups: dict[tuple[str, Any], dict[Item, None]] = {}
        for item in items:
            groups.setdefault(item[1][:2], {})[item] = None
        distinct = [item for group in groups.values() for item in group]
        values = [self._group(*key, list(group)) for key, group in groups.items()]
        whole = values[0] if len(values) == 1 else torch.cat(values)
        if len(values) == 1 and len(distinct) == len(items):
            return whole
        row = {item: index for index, item in enumerate(distinct)}
        return whole[[row[item] for item in items]]

    def _operand(self, items: Sequence[Item], position: int) -> Any:
        """A tensor; or a list of tensors for a list; or a list of terms, a row each, for other terms."""
        column = [(example, expression.operands[position]) for example, expression in items]
        first = column[0][1]
        if first.operation == _LIST:
            return [self._operand(column, place) for place in range(first.setting)]
        if first.operation == _CONSTANT and first.setting not in (int, float):
            return [expression.payload for _, expression in column]
        return self(column)

    def _group(self, operation: str, setting: Any, items: list[Item]) -> Tensor:
        payloads = [expression.payload for _, expression in items]
        if operation == _CONSTANT:
            return torch.tensor(payloads)
        if operation == _EMBED:
            return torch.stack([_named(self.embeddings, text, "embedding") for text in payloads])
        if operation == _SOURCE:
            return self._look_up(setting[0], items)
        operands = [self._operand(items, position) for position in range(len(items[0][1].operands))]
        if operation == NETWORK_CALL:
            return _named(self.networks, setting[0], "network")(*operands)
        if operation in _SETTINGS:
            return torch.stack([_OPERATIONS[operation](row, setting) for row in operands[0]])
        return torch.vmap(_OPERATIONS[operation])(*operands)

    def _look_up(self, name: str, items: list[Item]) -> Tensor:
        try:
            if name in self.inputs:
                indexes = torch.tensor([(example, *expression.payload) for example, expression in items])
                return self.inputs[name][tuple(indexes.T)]
            source = _named(self.sources, name, "input or source")
            keys = [expression.payload for _, expression in items]
            return torch.stack([torch.as_tensor(source[key[0] if len(key) == 1 else key]) for key in keys])
        except (IndexError, KeyError, TypeError) as error:
            raise InputError(f"cannot look up a tensor in {name}: {error}") from error


def _named(things: Mapping[str, Any], name: str, kind: str) -> Any:
    if name not in things:
        raise InputError(f"the model has no {kind} named {name}")
    return things[name]
