"""What kernels can do to a vector or to the bits of a float. Each is a few instructions, placed inline."""

# Numba's extension API has no types.
# mypy: allow-untyped-decorators

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

from dplastar.native.numba_types import (
    WORD,
    VectorType,
    at,
    get_item,
    item_address,
    item_bytes,
    numba_type,
    store,
)
from dplastar.native.structs import WORD_BYTES, Vector, field_types

_SPARE_ITEMS = 64


def _set_size(context: Any, builder: Any, item: Any, vector: Any, size: Any) -> None:
    capacity = at(builder, vector, 2 * WORD_BYTES, WORD)
    with cgutils.if_unlikely(builder, builder.icmp_signed(">", size, builder.load(capacity))):
        room = builder.add(builder.add(size, size), WORD(_SPARE_ITEMS))
        data = at(builder, vector, 0, cgutils.voidptr_t)
        prototype = ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t, WORD])
        reallocate = cgutils.get_or_insert_function(builder.module, prototype, "PyMem_RawRealloc")
        moved = builder.call(reallocate, [builder.load(data), builder.mul(room, WORD(item_bytes(item)))])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, moved)):
            context.call_conv.return_user_exc(builder, MemoryError)
        builder.store(moved, data)
        builder.store(room, capacity)
    builder.store(size, at(builder, vector, WORD_BYTES, WORD))


def _lengthen(context: Any, builder: Any, item: Any, vector: Any) -> tuple[Any, Any]:
    """Add room for one item, and return its index and address."""
    index = builder.load(at(builder, vector, WORD_BYTES, WORD))
    _set_size(context, builder, item, vector, builder.add(index, WORD(1)))
    return index, item_address(context, builder, item, vector, index)


def _resize(typing: Any, vector: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _set_size(context, builder, vector.layout, *arguments)

    return types.none(vector, types.int64), emit


def _push(typing: Any, vector: Any, item: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, address = _lengthen(context, builder, vector.layout, arguments[0])
        store(context, builder, signature.args[1], address, arguments[1])

    return types.none(vector, numba_type(vector.layout)), emit


def _pop(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = at(builder, arguments[0], WORD_BYTES, WORD)
        index = builder.sub(builder.load(size), WORD(1))
        item = get_item(context, builder, signature, [arguments[0], index])
        builder.store(index, size)
        return item

    return numba_type(vector.layout)(vector), emit


def _bits_of(typing: Any, number: Any) -> Any:
    return types.int64(types.float64), lambda _, builder, __, values: builder.bitcast(values[0], WORD)


def _float_of(typing: Any, bits: Any) -> Any:
    double = ir.DoubleType()
    return types.float64(types.int64), lambda _, builder, __, values: builder.bitcast(values[0], double)


def _wrapping_product(typing: Any, left: Any, right: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _, builder, __, values: builder.mul(*values)


def _multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    return types.float64(*[types.float64] * 3), lambda _, builder, __, values: builder.fma(*values)


resize: Callable[[Vector[Any], int], None] = intrinsic(_resize)
"""Set the size of a vector. New items hold whatever was there."""
push: Callable[[Vector[Any], float], None] = intrinsic(_push)
pop: Callable[[Vector[int]], int] = intrinsic(_pop)
bits_of: Callable[[float], int] = intrinsic(_bits_of)
float_of: Callable[[int], float] = intrinsic(_float_of)
wrapping_product: Callable[[int, int], int] = intrinsic(_wrapping_product)
"""Numba's own `*` lets the optimiser assume that a signed product never overflows."""
multiply_add: Callable[[float, float, float], float] = intrinsic(_multiply_add)
"""left × right + addend, rounded once."""


def add(rows: Vector[Any], **fields: float) -> int:
    """Append a row, with zero in the fields that are not named, and return its index."""
    raise TypeError("only a kernel can add a row")


@infer_global(add)
class _AddTyping(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        fields = field_types(arguments[0].layout)
        if not keywords.keys() <= fields.keys():
            return None
        either = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, either, default=kind()) for name, kind in fields.items()]
        named = inspect.Signature([inspect.Parameter("rows", either), *parameters])
        return types.int64(arguments[0], *map(numba_type, fields.values())).replace(pysig=named)


@lower_builtin(add, VectorType, types.VarArg(types.Any))
def _add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    layout = signature.args[0].layout
    index, address = _lengthen(context, builder, layout, arguments[0])
    for name, kind, value in zip(field_types(layout), signature.args[1:], arguments[1:], strict=True):
        store(context, builder, kind, builder.gep(address, [WORD(getattr(layout, name).offset)]), value)
    return index
