"""Numba's view of structs, vectors and rows: their types, and the code that reads and writes a field."""

# Numba's extension API has no types.
# mypy: allow-untyped-decorators

import ctypes
import operator
from functools import cache
from typing import Any, get_args, get_origin

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from dplastar.native.structs import WORD_BYTES, Row, Vector, c_type, field_types

WORD = ir.IntType(8 * WORD_BYTES)
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}


class StructType(types.Type):
    """A pointer to a struct."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(f"{layout.__module__}.{layout.__name__}")

    def field(self, name: str) -> tuple[int, Any]:
        """The offset and type of a field; the type is None if there is no such field."""
        return _fields(self.layout).get(name, (0, None))


class RowType(StructType):
    """A vector and an index, so that no pointer into the vector outlives a reallocation."""


class VectorType(StructType):
    """A pointer to a vector. `layout` is the type of its items."""

    def __init__(self, item: Any) -> None:
        self.layout = item
        types.Type.__init__(self, f"Vector[{item.__module__}.{item.__name__}]")

    def field(self, name: str) -> tuple[int, Any]:
        offset = {"size": WORD_BYTES, "capacity": 2 * WORD_BYTES}.get(name)
        return (offset, types.int64) if offset else (0, None)


@cache
def numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return types.Tuple([numba_type(part) for part in get_args(hint)])
    if get_origin(hint) is Vector:
        return VectorType(get_args(hint)[0])
    return RowType(hint) if issubclass(hint, Row) else StructType(hint)


@cache
def _fields(layout: Any) -> dict[str, tuple[int, Any]]:
    hints = field_types(layout)
    return {name: (getattr(layout, name).offset, numba_type(hint)) for name, hint in hints.items()}


register_model(StructType)(models.OpaqueModel)
register_model(VectorType)(models.OpaqueModel)


@register_model(RowType)
class _RowModel(models.StructModel):
    def __init__(self, manager: Any, row: RowType) -> None:
        super().__init__(manager, row, [("vector", types.voidptr), ("index", types.int64)])


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.field(name)[1]


def item_bytes(item: Any) -> int:
    return ctypes.sizeof(c_type(item))


def at(builder: Any, address: Any, offset: Any, pointee: Any) -> Any:
    """A pointer to the `pointee` that lies `offset` bytes past `address`."""
    moved = builder.gep(address, [WORD(offset) if isinstance(offset, int) else offset], inbounds=True)
    return builder.bitcast(moved, pointee.as_pointer())


def item_address(context: Any, builder: Any, item: Any, vector: Any, index: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        size = builder.load(at(builder, vector, WORD_BYTES, WORD))
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
            context.call_conv.return_user_exc(builder, IndexError, (f"in {builder.function.name}",))
    data = builder.load(at(builder, vector, 0, cgutils.voidptr_t))
    return builder.gep(data, [builder.mul(index, WORD(item_bytes(item)))], inbounds=True)


def _field_address(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    if isinstance(struct, RowType):
        value = item_address(context, builder, struct.layout, *cgutils.unpack_tuple(builder, value, 2))
    return builder.gep(value, [WORD(struct.field(name)[0])], inbounds=True)


def load(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    return context.unpack_value(builder, kind, at(builder, address, 0, context.get_data_type(kind)))


def store(context: Any, builder: Any, kind: Any, address: Any, value: Any) -> None:
    context.pack_value(builder, kind, value, at(builder, address, 0, context.get_data_type(kind)))


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    address, kind = _field_address(context, builder, struct, value, name), struct.field(name)[1]
    return address if isinstance(kind, StructType) else load(context, builder, kind, address)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, given = signature.args
    kind = struct.field(name)[1]
    address = _field_address(context, builder, struct, arguments[0], name)
    store(context, builder, kind, address, context.cast(builder, arguments[1], given, kind))


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    def typer(vector: Any, index: Any) -> Any:
        if isinstance(vector, VectorType):
            return numba_type(vector.layout)(vector, types.int64)
        return None

    return typer


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    def typer(vector: Any, index: Any, item: Any) -> Any:
        if isinstance(vector, VectorType):
            return types.none(vector, types.int64, numba_type(vector.layout))
        return None

    return typer


@lower_builtin(operator.getitem, VectorType, types.Integer)
def get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    if isinstance(kind, RowType):
        return cgutils.make_anonymous_struct(builder, arguments)
    return load(context, builder, kind, item_address(context, builder, signature.args[0].layout, *arguments))


@lower_builtin(operator.setitem, VectorType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, _, kind = signature.args
    store(context, builder, kind, item_address(context, builder, vector.layout, *arguments[:2]), arguments[2])
    return context.get_dummy_value()


@unbox(StructType)
def _unbox(struct: StructType, instance: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(instance, "address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(pointer)
