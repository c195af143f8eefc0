"""A linear layer on the kernel that rounds every row alike."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from satclr.compiled.lanes import LANES
from satclr.compiled.matrices import multiply
from satclr.encoders.graph import suits_kernels


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """inputs @ weight.T"""
    if suits_kernels(inputs) and len(weight) % LANES == 0 and len(inputs):
        return _Linear.apply(inputs.contiguous(), weight)
    return functional.linear(inputs, weight)


def _product(left: Tensor, right: Tensor) -> Tensor:
    output, zeros = left.new_empty(len(left), right.shape[1]), left.new_zeros(1, right.shape[1])
    multiply(left.detach().numpy(), right.detach().contiguous().numpy(), zeros.numpy(), output.numpy())
    return output


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _product(inputs, weight.T)

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        return _product(upstream.contiguous(), weight), _product(inputs.T, upstream).T
