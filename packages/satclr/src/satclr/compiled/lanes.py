"""A value type for kernels: 32 neighbouring floats of a row, held in vector registers.

Rows here are so short that a loop's set-up outweighs its work, and Numba keeps no array in registers. LLVM
splits these vectors to fit any processor. `+`, `-`, `*` and `/` work lane by lane, also with a scalar.
"""

import operator
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from combicore.arrays import Float32s
from combicore.jit import kernel

LANES = 32
MAX_LOGIT = 16.0
Lanes = Any

_LINE_BYTES, _FLOAT_BYTES = 64, 4
_INT32 = ir.IntType(32)
_SQUARINGS, _TAYLOR_DEGREE = 5, 7


def empty_rows(*shape: int) -> Float32s:
    """An array that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(prod(shape) + _LINE_BYTES // _FLOAT_BYTES, np.float32)
    return np.ndarray(shape, np.float32, buffer, -buffer.__array_interface__["data"][0] % _LINE_BYTES)


class _LanesType(types.Type):
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"Lanes({scalar})")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.scalar).get_value_type(), LANES))


register_model(_LanesType)(_LanesModel)
_SINGLE, _DOUBLE = _LanesType(types.float32), _LanesType(types.float64)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: _LanesType) -> Any:
    vector = context.get_value_type(target)
    if source == target:
        return value
    if isinstance(source, _LanesType):
        return (builder.fpext if target == _DOUBLE else builder.fptrunc)(value, vector)
    scalar = context.cast(builder, value, source, target.scalar)
    first = builder.insert_element(vector(ir.Undefined), scalar, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that applies `emit` to the arguments, once they have the type of the result."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_convert(context, builder, *pair, signature.return_type) for pair in pairs))

    return generate


def _define_operator(function: Any, instruction: str) -> None:
    def widest(left: Any, right: Any) -> Any:
        return next((kind for kind in (_DOUBLE, _SINGLE) if kind in (left, right)), None)

    type_callable(function)(lambda context: widest)
    generate = _lanewise(lambda builder, left, right: getattr(builder, instruction)(left, right))
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values, **options)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the lanes that the first three arguments name: a C-contiguous array, a row and a column."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[at], signature.args[at], types.intp) for at in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), context.get_value_type(_SINGLE).as_pointer())


def _is_rows(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 2, "C")


def _load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=_FLOAT_BYTES)

    return (_SINGLE(array, row, column), generate) if _is_rows(array) else None


def _store(typing: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _convert(context, builder, values[3], lanes, _SINGLE)
        builder.store(value, _address(context, builder, signature, values), align=_FLOAT_BYTES)

    return (types.void(array, row, column, lanes), generate) if _is_rows(array) else None


def _prefetch(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> None:
        start = builder.bitcast(_address(context, builder, *call), cgutils.voidptr_t)
        for_reading, in_all_caches, as_data = _INT32(0), _INT32(3), _INT32(1)
        for offset in range(0, LANES * _FLOAT_BYTES, _LINE_BYTES):
            line = builder.gep(start, [_INT32(offset)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, in_all_caches, as_data)

    return types.void(array, row, column), generate


def _single(typing: Any, value: Any) -> Any:
    return _SINGLE(value), _lanewise(lambda builder, value: value)


def _double(typing: Any, value: Any) -> Any:
    return _DOUBLE(value), _lanewise(lambda builder, value: value)


def _multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def emit(builder: Any, *values: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", values[0].type, *values)

    return _SINGLE(left, right, addend), _lanewise(emit)


def _if_above(typing: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, value: Any, bound: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", value, bound), *choices)

    return _SINGLE(value, bound, then, otherwise), _lanewise(emit)


def _total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(0)
        return _call(builder, name, zero.type, zero, *values, fastmath=["reassoc"])

    return types.float32(_SINGLE), generate


load, store, prefetch, total = map(intrinsic, (_load, _store, _prefetch, _total))
single, double, multiply_add, if_above = map(intrinsic, (_single, _double, _multiply_add, _if_above))


@kernel
def sigmoid(logits: Lanes) -> Lanes:
    """Of logits held within ±MAX_LOGIT. e^x is a Taylor series of e^(x/32), squared five times."""
    logits = if_above(logits, MAX_LOGIT, MAX_LOGIT, if_above(-MAX_LOGIT, logits, -MAX_LOGIT, logits))
    small, power = logits * (-1 / 2**_SQUARINGS), single(1)
    for degree in range(_TAYLOR_DEGREE, 0, -1):
        power = multiply_add(power, small * (1 / degree), 1)
    for _ in range(_SQUARINGS):
        power *= power
    return 1 / (1 + power)


@kernel(inline="always")
def add_to(array: Float32s, row: int, column: int, lanes: Lanes) -> None:
    store(array, row, column, load(array, row, column) + lanes)
