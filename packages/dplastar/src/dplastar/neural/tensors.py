"""Tensor expressions, and their evaluation for a whole batch at once.

Resolution never touches a tensor: `nn/3` and the tensor builtins build terms. So a ground program can be
kept and reused with other inputs and other parameters. Here an expression is the X of a kept `tensor(X)`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from combicore.arrays import Int64s
from combicore.errors import InputError
from dplastar.loading.probabilities import NETWORK_CALL
from dplastar.native.structs import NONE
from dplastar.neural.kept_terms import KeptTerms, are_numbers, as_indexes, groups
from dplastar.neural.tape import ROW_BITS, Recipe, Tape, selection
from dplastar.runtime.program_builtins import python_value
from dplastar.syntax.printer import show

EXAMPLE_BITS = 20
_NUMBER, _OTHER = -1, -2
_EMBED = "$embed"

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
}
# The last argument of these sets the shape of the result. Each works on a batch.
_SHAPING: dict[str, Callable[[Any, Tensor], Tensor]] = {
    "$one_hot": lambda size, indexes: torch.eye(size, device=indexes.device)[indexes],
    "$tensor_index": lambda indexes, tensors: tensors[(slice(None), *np.atleast_1d(indexes).tolist())],
}


class _Operand(NamedTuple):
    """One argument of many calls. Rows of the same form can go in one batch, whose recipe `take` gives."""

    forms: Int64s
    take: Callable[[Int64s | slice], Recipe]


class Evaluator:
    """Works out each expression once for each example, and puts the values on a tape."""

    def __init__(self, terms: KeptTerms, tape: Tape) -> None:
        self._terms, self.tape = terms, tape

    def locate(self, examples: Int64s, expressions: Int64s) -> Int64s:
        keys = (expressions << EXAMPLE_BITS | examples).tolist()
        if missing := [key for key in dict.fromkeys(keys) if key not in self.tape.places]:
            new = np.array(missing)
            examples, expressions = new & (1 << EXAMPLE_BITS) - 1, new >> EXAMPLE_BITS
            batches = list(self._batches(expressions))
            if len(batches) > 1:
                self._locate_arguments(examples, expressions, batches)
            for functor, rows in batches:
                places = self._compute(functor, examples[rows], expressions[rows])
                self.tape.places.update(zip(new[rows].tolist(), places.tolist(), strict=True))
            if len(batches) == 1 and len(missing) == len(keys):
                return places
        return np.array([self.tape.places[key] for key in keys], np.int64)

    def apply(
        self, function: Recipe, examples: Int64s, calls: Int64s, positions: range, spreads_lists: bool = False
    ) -> Int64s:
        """Call the function that a recipe gives on arguments of terms, in as few batches as shapes allow."""
        operands = [
            self._operand(examples, self._terms.argument(calls, position), spreads_lists)
            for position in positions
        ]
        if not operands:
            return self.tape.store(lambda tape: function(tape)().reshape(1, -1), 1).repeat(len(calls))
        forms, places = operands[0].forms, np.empty(len(calls), np.int64)
        for operand in operands[1:]:
            forms = np.unique(forms << ROW_BITS ^ operand.forms, return_inverse=True)[1]
        for _, rows in groups(forms):
            call = _calling(function, [take(rows) for _, take in operands])
            places[rows] = self.tape.store(call, len(forms[rows]))
        return places

    def _batches(self, expressions: Int64s) -> Iterator[tuple[int, Int64s | slice]]:
        """The rows that one function works out together, with their functor."""
        for functor, rows in groups(self._terms.functors(expressions)):
            if functor == NONE:
                raise InputError("tensor/1 needs the name of an input or a source, such as tensor(images(0))")
            name, arity = self._terms.signature(functor)
            if name != NETWORK_CALL and name not in _SHAPING:
                yield functor, rows
                continue
            settings = self._terms.argument(expressions[rows], 0 if name == NETWORK_CALL else arity - 1)
            for _, part in groups(settings):
                yield functor, np.arange(len(expressions))[rows][part]

    def _locate_arguments(
        self, examples: Int64s, expressions: Int64s, batches: Sequence[tuple[int, Int64s | slice]]
    ) -> None:
        """Work out the arguments of all batches together, so that a network that several share runs once."""
        owners, arguments = [examples[:0]], [expressions[:0]]
        for functor, rows in batches:
            name, arity = self._terms.signature(functor)
            for position in range(arity if name.startswith("$") and name != _EMBED else 0):
                terms = self._terms.argument(expressions[rows], position)
                is_tensor = self._terms.functors(terms) == self._terms.tensor
                owners.append(examples[rows][is_tensor])
                arguments.append(self._terms.argument(terms[is_tensor], 0))
        self.locate(np.concatenate(owners), np.concatenate(arguments))

    def _compute(self, functor: int, examples: Int64s, expressions: Int64s) -> Int64s:
        name, arity = self._terms.signature(functor)
        if name in _OPERATIONS:
            return self.apply(
                lambda _: torch.vmap(_OPERATIONS[name]), examples, expressions, range(arity), True
            )
        if name == NETWORK_CALL:
            [network] = self._value(expressions[:1], 0)
            _named(self.tape.tensors.networks, network, "network")
            return self.apply(
                lambda tape: tape.tensors.networks[network], examples, expressions, range(1, arity)
            )
        if name in _SHAPING:
            shaping = partial(_SHAPING[name], *self._value(expressions[:1], arity - 1))
            return self.apply(lambda _: shaping, examples, expressions, range(1))
        if name == _EMBED:
            words = [show(self._terms.decode(word)) for word in self._terms.argument(expressions, 0).tolist()]
            return self._store_each(
                [_named(self.tape.tensors.embeddings, word, "embedding") for word in words]
            )
        try:
            return self._look_up(name, arity, examples, expressions)
        except InputError:
            raise
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"cannot look up a tensor in {name}: {error}") from error

    def _value(self, terms: Int64s, position: int) -> list[Any]:
        return self._decoded(self._terms.argument(terms, position))

    def _decoded(self, terms: Int64s) -> list[Any]:
        return [python_value(self._terms.decode(term)) for term in terms.tolist()]

    def _look_up(self, name: str, arity: int, examples: Int64s, expressions: Int64s) -> Int64s:
        _, _, sources, inputs, device = self.tape.tensors
        source = inputs[name] if name in inputs else _named(sources, name, "input or source")
        indexes: list[Any] = [as_indexes(self._terms.argument(expressions, at)) for at in range(arity)]
        if name not in inputs and not (arity and isinstance(source, Tensor)):
            keys = zip(*(self._value(expressions, position) for position in range(arity)), strict=True)
            items = [source[key[0] if arity == 1 else key] for key in keys] if arity else [source]
            places = self._store_each([torch.as_tensor(item, device=device) for item in items])
            return places if arity else places.repeat(len(expressions))
        if any(index is None for index in indexes):
            raise TypeError("its indexes must be integers")
        indexes = [examples, *indexes] if name in inputs else indexes
        shape = source.shape[: len(indexes)]
        if len(shape) < len(indexes) or any(
            index.min() < 0 or index.max() >= size for index, size in zip(indexes, shape, strict=True)
        ):
            raise IndexError(f"the indexes do not fit its shape, {tuple(source.shape)}")
        select = selection(np.ravel_multi_index(indexes, shape), shape.numel())

        def look_up(tape: Tape) -> Tensor:
            whole = tape.tensors.inputs[name] if name in tape.tensors.inputs else tape.tensors.sources[name]
            return select(whole.flatten(0, len(shape) - 1)).to(tape.tensors.device)

        return self.tape.store(look_up, len(expressions))

    def _store_each(self, values: list[Tensor]) -> Int64s:
        self.tape.is_repeatable = False  # the next batch's values may have other shapes
        places = np.empty(len(values), np.int64)
        for _, rows in groups(np.array([self.tape.form((value.shape, value.dtype)) for value in values])):
            alike = [values[row] for row in np.arange(len(values))[rows]]
            places[rows] = self.tape.store(_calling(lambda _: torch.stack, [_constant(alike)]), len(alike))
        return places

    def _operand(self, examples: Int64s, terms: Int64s, spreads_lists: bool) -> _Operand:
        """Batches are a tensor for tensors and numbers, a list of batches for lists, or else Python values.

        Without `spreads_lists`, only a list that starts with a tensor counts as a list.
        """
        kept, functors = self._terms, self._terms.functors(terms)
        is_tensor = functors == kept.tensor
        places = self.locate(examples[is_tensor], kept.argument(terms[is_tensor], 0))
        block_forms = np.array(self.tape.block_forms, np.int64)
        tensors = _Operand(block_forms[places >> ROW_BITS], lambda rows: self.tape.gathering(places[rows]))
        if len(places) == len(terms):
            return tensors
        is_list = functors == kept.cons
        if not spreads_lists:
            is_list[is_list] = kept.functors(kept.argument(terms[is_list], 0)) == kept.tensor
        lists = self._lists(examples[is_list], terms[is_list], spreads_lists)
        forms = np.where(are_numbers(terms), _NUMBER, _OTHER)
        forms[is_tensor], forms[is_list] = tensors.forms, lists.forms

        def take(rows: Int64s | slice) -> Recipe:
            for mask, operand in ((is_tensor, tensors), (is_list, lists)):
                if mask[rows][0]:
                    return operand.take(np.cumsum(mask)[rows] - 1)
            values = self._decoded(terms[rows])
            if forms[rows][0] == _NUMBER:
                return lambda tape: torch.tensor(values, device=tape.tensors.device)
            return _constant(values)

        return _Operand(forms, take)

    def _lists(self, examples: Int64s, terms: Int64s, spreads_lists: bool) -> _Operand:
        if not len(terms):
            return _Operand(terms, lambda rows: _constant([]))
        lists = [self._terms.items(term) for term in terms.tolist()]
        lengths = np.array(list(map(len, lists)))
        items = self._operand(examples.repeat(lengths), np.concatenate(lists), spreads_lists)
        starts = np.cumsum(lengths) - lengths
        forms = [self.tape.form(part.tobytes()) for part in np.split(items.forms, starts[1:])]

        def take(rows: Int64s | slice) -> Recipe:
            columns = [items.take(starts[rows] + at) for at in range(lengths[rows][0])]
            return lambda tape: [column(tape) for column in columns]

        return _Operand(np.array(forms), take)


def _constant(values: list[Any]) -> Recipe:
    return lambda _: copy(values)


def _calling(function: Recipe, operands: list[Recipe]) -> Recipe:
    return lambda tape: function(tape)(*(operand(tape) for operand in operands))


def _named(things: Mapping[str, Any], name: str, kind: str) -> Any:
    if name not in things:
        raise InputError(f"the model has no {kind} named {name}")
    return things[name]
