"""Blocks of tensors with the recipes that made them, so that a later batch can skip the planning.

A place is a block's number and a row in it, in one integer.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from combicore.arrays import Int64s
from combicore.errors import InputError

ROW_BITS = 32

Recipe = Callable[["Tape"], Any]
"""Holds no tensor of any one batch."""


class Tensors(NamedTuple):
    """All that expressions can name."""

    networks: Mapping[str, Callable[..., Tensor]]
    embeddings: Mapping[str, Tensor]
    sources: Mapping[str, Any]
    inputs: Mapping[str, Tensor]
    """A row for each example."""
    device: torch.device

    def layout(self) -> tuple[Any, ...]:
        """What plans depend on."""
        return tuple(
            (name, getattr(rows, "shape", None), getattr(rows, "dtype", None), type(rows))
            for name, rows in (*self.inputs.items(), ("", None), *self.sources.items())
        )


@dataclass
class Tape:
    tensors: Tensors
    blocks: list[Tensor] = field(default_factory=list)
    recipes: list[tuple[Recipe, int]] = field(default_factory=list)
    """With the number of rows that each must give."""
    is_repeatable: bool = True
    places: dict[int, int] = field(default_factory=dict)
    """Of the expressions that have been worked out."""
    block_forms: list[int] = field(default_factory=list)
    _forms: dict[Any, int] = field(default_factory=dict)

    def blank(self) -> "Tape":
        """A copy that holds no tensors."""
        nothing = Tensors({}, {}, {}, {}, self.tensors.device)
        lists: dict[str, Any] = {"recipes": list(self.recipes), "block_forms": list(self.block_forms)}
        return replace(self, tensors=nothing, blocks=[], places=dict(self.places), **lists)

    def replayed(self, tensors: Tensors) -> "Tape":
        tape = self.blank()
        tape.tensors = tensors
        for recipe, rows in tape.recipes:
            tape.blocks.append(_checked(recipe(tape), rows))
        return tape

    def form(self, description: Any) -> int:
        """A number for what values must share to go in one batch."""
        return self._forms.setdefault(description, len(self._forms))

    def store(self, recipe: Recipe, rows: int) -> Int64s:
        block = _checked(recipe(self), rows)
        self.blocks.append(block)
        self.recipes.append((recipe, rows))
        self.block_forms.append(self.form((block.shape[1:], block.dtype)))
        return (len(self.blocks) - 1 << ROW_BITS) + np.arange(rows)

    def gathering(self, places: Int64s) -> Recipe:
        """For the values at places of one shape, stacked."""
        used, numbers = np.unique(places >> ROW_BITS, return_inverse=True)
        blocks = used.tolist()
        if len(shapes := {tuple(self.blocks[block].shape[1:]) for block in blocks}) > 1:
            raise InputError(f"expected tensors of one shape, got {min(shapes)} and {max(shapes)}")
        starts = np.cumsum([0, *(len(self.blocks[block]) for block in blocks)])
        select = selection((places & (1 << ROW_BITS) - 1) + starts[numbers], starts[-1])
        if len(blocks) == 1:
            return lambda tape: select(tape.blocks[blocks[0]])
        return lambda tape: select(torch.cat([tape.blocks[block] for block in blocks]))


def selection(rows: Int64s, count: int) -> Callable[[Tensor], Tensor]:
    """Picks some of `count` rows, without a copy if that is all of them."""
    if len(rows) == count and (rows == np.arange(count)).all():
        return lambda whole: whole
    # The index stays an array: a tensor made in inference mode could not be used for training.
    return lambda whole: whole.index_select(0, torch.from_numpy(rows).to(whole.device))


def _checked(block: Any, rows: int) -> Tensor:
    if not isinstance(block, Tensor) or block.shape[:1] != (rows,):
        got = f"shape {tuple(block.shape)}" if isinstance(block, Tensor) else f"a {type(block).__name__}"
        raise InputError(f"a network must return a tensor with a row for each of {rows} inputs, not {got}")
    return block
