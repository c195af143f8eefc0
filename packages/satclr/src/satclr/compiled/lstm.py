"""NeuroSAT's layer-normed LSTM cell after its matrix product, fused, with its backward pass.

`gates` has GATES rows for each cell. `scales` and `shifts` are the norms', a row for each gate and one for
the cell. `d_x` is the gradient of the loss with respect to `x`.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from combicore.arrays import Float32s
from satclr.compiled.lanes import LANES, Lanes, add_to, load, sigmoid, store
from satclr.compiled.matrices import row_kernel
from satclr.compiled.norms import centre, normalise, normalise_backward

WRITE, KEEP, SHOW, CANDIDATE, CELL = range(5)
GATES = 4


class _Affine(NamedTuple):
    scales: Float32s
    shifts: Float32s


def lstm_step(gates: Tensor, cells: Tensor, scales: Tensor, shifts: Tensor) -> tuple[Tensor, Tensor]:
    """The new states and cells. `gates` is overwritten."""
    return _Step.apply(gates, cells.contiguous(), scales, shifts)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _forward(
    gates: Float32s,
    cells: Float32s,
    mixed: Float32s,
    gate_factors: Float32s,
    cell_factors: Float32s,
    *weights: Float32s,
) -> tuple[Tensor, Tensor]:
    affine, states, new_cells = _Affine(*weights), torch.empty(cells.shape), torch.empty(cells.shape)
    centre(gates)
    normalise(gates, gate_factors)
    _mix(gates, cells, affine, mixed)
    centre(mixed)
    normalise(mixed, cell_factors)
    _emit(gates, mixed, affine, states.numpy(), new_cells.numpy())
    return states, new_cells


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, gates: Tensor, cells: Tensor, *weights: Tensor) -> tuple[Tensor, Tensor]:
        gates, mixed = gates.view(-1, cells.shape[1]), torch.empty_like(cells)
        kept = gates, cells, mixed, cells.new_empty(len(gates)), cells.new_empty(len(cells)), *weights
        context.save_for_backward(*kept)
        return _forward(*_arrays(*kept))

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_states: Tensor, d_new_cells: Tensor) -> tuple[Tensor, ...]:
        gates, cells, mixed, gate_factors, cell_factors, *weights = _arrays(*context.saved_tensors)
        results = [
            torch.empty(gates.shape),
            torch.empty(cells.shape),
            *(torch.zeros(w.shape) for w in weights),
        ]
        d_gates, d_cells, *d_weights = _arrays(*results)
        affine, d_affine = _Affine(*weights), _Affine(*d_weights)
        d_shown, d_kept = _arrays(d_states, d_new_cells)
        _emit_backward(gates, mixed, affine, d_shown, d_kept, d_gates, d_cells, d_affine)
        normalise_backward(mixed, cell_factors, d_cells)
        centre(d_cells)
        _mix_backward(gates, cells, affine, d_gates, d_cells, d_affine)
        normalise_backward(gates, gate_factors, d_gates)
        centre(d_gates)
        return results[0].view(len(cells), GATES * cells.shape[1]), *results[1:]


@row_kernel
def _shifted(normalised: Lanes, affine: _Affine, part: int, column: int) -> Lanes:
    return normalised * load(affine.scales, part, column) + load(affine.shifts, part, column)


@row_kernel
def _unshifted(
    d_shifted: Lanes, normalised: Lanes, affine: _Affine, d_affine: _Affine, part: int, column: int
) -> Lanes:
    add_to(d_affine.scales, part, column, d_shifted * normalised)
    add_to(d_affine.shifts, part, column, d_shifted)
    return d_shifted * load(affine.scales, part, column)


@row_kernel
def _tanh(values: Lanes) -> Lanes:
    return 2 * sigmoid(2 * values) - 1


@row_kernel
def _mix(gates: Float32s, cells: Float32s, affine: _Affine, mixed: Float32s) -> None:
    for row in range(len(cells)):
        for column in range(0, cells.shape[1], LANES):
            write = sigmoid(_shifted(load(gates, GATES * row + WRITE, column), affine, WRITE, column))
            keep = sigmoid(_shifted(load(gates, GATES * row + KEEP, column), affine, KEEP, column))
            candidate = _tanh(
                _shifted(load(gates, GATES * row + CANDIDATE, column), affine, CANDIDATE, column)
            )
            store(mixed, row, column, keep * load(cells, row, column) + write * candidate)


@row_kernel
def _mix_backward(
    gates: Float32s, cells: Float32s, affine: _Affine, d_gates: Float32s, d_cells: Float32s, d_affine: _Affine
) -> None:
    """`d_cells` comes in as the gradient of `mixed`."""
    for row in range(len(cells)):
        first = GATES * row
        for column in range(0, cells.shape[1], LANES):
            write = sigmoid(_shifted(load(gates, first + WRITE, column), affine, WRITE, column))
            keep = sigmoid(_shifted(load(gates, first + KEEP, column), affine, KEEP, column))
            candidate = _tanh(_shifted(load(gates, first + CANDIDATE, column), affine, CANDIDATE, column))
            d_mixed = load(d_cells, row, column)
            store(d_cells, row, column, d_mixed * keep)
            for part, slope in (
                (WRITE, candidate * write * (1 - write)),
                (KEEP, load(cells, row, column) * keep * (1 - keep)),
                (CANDIDATE, write * (1 - candidate * candidate)),
            ):
                gate = load(gates, first + part, column)
                store(
                    d_gates,
                    first + part,
                    column,
                    _unshifted(d_mixed * slope, gate, affine, d_affine, part, column),
                )


@row_kernel
def _emit(gates: Float32s, mixed: Float32s, affine: _Affine, states: Float32s, new_cells: Float32s) -> None:
    for row in range(len(mixed)):
        for column in range(0, mixed.shape[1], LANES):
            show = sigmoid(_shifted(load(gates, GATES * row + SHOW, column), affine, SHOW, column))
            cell = _shifted(load(mixed, row, column), affine, CELL, column)
            store(new_cells, row, column, cell)
            store(states, row, column, show * _tanh(cell))


@row_kernel
def _emit_backward(
    gates: Float32s,
    mixed: Float32s,
    affine: _Affine,
    d_states: Float32s,
    d_new_cells: Float32s,
    d_gates: Float32s,
    d_mixed: Float32s,
    d_affine: _Affine,
) -> None:
    for row in range(len(mixed)):
        for column in range(0, mixed.shape[1], LANES):
            gate, normalised = load(gates, GATES * row + SHOW, column), load(mixed, row, column)
            show = sigmoid(_shifted(gate, affine, SHOW, column))
            squashed = _tanh(_shifted(normalised, affine, CELL, column))
            d_shown = load(d_states, row, column) * show
            d_gate = _unshifted(d_shown * squashed * (1 - show), gate, affine, d_affine, SHOW, column)
            store(d_gates, GATES * row + SHOW, column, d_gate)
            d_cell = load(d_new_cells, row, column) + d_shown * (1 - squashed * squashed)
            store(d_mixed, row, column, _unshifted(d_cell, normalised, affine, d_affine, CELL, column))
