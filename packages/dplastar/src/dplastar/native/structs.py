"""Structs and growable vectors that kernels reach through one pointer.

Resolution cannot know its memory needs in advance, and runs through dozens of small functions. Passing
those a tuple of NumPy arrays costs a reference count per array and call, and cannot grow an array in place.
These classes are laid out by ctypes; `lowering` teaches Numba the same layout.
"""

import ctypes
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray

NONE = -1
"""Stands for a missing index."""
WORD_BYTES = 8

Item = TypeVar("Item")
Layout = TypeVar("Layout", bound=type[ctypes.Structure])

_AllMemory = ctypes.c_char * 2**48
_SCALARS: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_reallocate = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ("PyMem_RawRealloc", ctypes.pythonapi)
)
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))
_SIZE_WORD, _CAPACITY_WORD = 1, 2  # of a vector


class Row(ctypes.Structure):
    """An item of a vector, with named numbers. In a kernel it stays valid while the vector grows."""


class Struct(ctypes.Structure):
    """Named numbers, vectors and structs. All start as zero or empty."""

    vector_words: ClassVar[tuple[tuple[int, int], ...]] = ()
    """For each vector within, at any depth: the word at which it starts, and the size of an item."""
    address = property(ctypes.addressof)

    def _words(self) -> memoryview:
        return memoryview(self).cast("B").cast("Q")

    def bytes_used(self) -> int:
        return self._bytes_by(_SIZE_WORD)

    def bytes_reserved(self) -> int:
        return self._bytes_by(_CAPACITY_WORD)

    def _bytes_by(self, word: int) -> int:
        words = self._words()
        return sum(words[index + word] * size for index, size in self.vector_words)


class Owner(Struct):
    """A struct that Python creates, and that frees its vectors when it goes."""

    def __del__(self, free: Any = _free) -> None:
        words = self._words()
        for index, _ in self.vector_words:
            if words[index]:
                free(words[index])


class Vector(ctypes.Structure, Generic[Item]):
    """Numbers or rows, end to end. Lower `size` to drop the last ones."""

    data: Any
    size: int
    capacity: int
    dtype: ClassVar[np.dtype[Any]]

    def __getitem__(self, index: int) -> Item:
        if not 0 <= index < self.size:
            raise IndexError(index)
        return self.data[index]

    def __setitem__(self, index: int, item: Item) -> None:
        if not 0 <= index < self.size:
            raise IndexError(index)
        self.data[index] = item

    def view(self) -> NDArray[Any]:
        """The items as an array, valid only until the vector next grows or is freed."""
        memory: Any = _AllMemory.from_address(ctypes.c_void_p.from_buffer(self).value or 0)
        return np.frombuffer(memory, self.dtype, self.size)

    def assign(self, items: ArrayLike) -> None:
        array = np.asarray(items, self.dtype)
        if array.size > self.capacity:
            data = ctypes.c_void_p.from_buffer(self)
            if not (moved := _reallocate(data, array.nbytes)):
                raise MemoryError
            data.value, self.capacity = moved, array.size
        self.size = array.size
        ctypes.memmove(self.data, array.tobytes(), array.nbytes)


def field_types(layout: type) -> dict[str, Any]:
    return {name: hint for name, hint in get_type_hints(layout).items() if get_origin(hint) is not ClassVar}


@cache
def c_type(hint: Any) -> Any:
    if get_origin(hint) is not Vector:
        return _SCALARS.get(hint, hint)
    item = c_type(get_args(hint)[0])
    fields = [("data", ctypes.POINTER(item)), ("size", ctypes.c_int64), ("capacity", ctypes.c_int64)]
    return type(f"Vector_{item.__name__}", (Vector,), {"_fields_": fields, "dtype": np.dtype(item)})


def lay_out(layout: Any) -> None:
    """Turn the annotations of a class into its ctypes fields."""
    layout._fields_ = [(name, c_type(hint)) for name, hint in field_types(layout).items()]
    vectors = []
    for name, field in layout._fields_:
        start = getattr(layout, name).offset // WORD_BYTES
        if issubclass(field, Vector):
            vectors.append((start, field.dtype.itemsize))
        elif issubclass(field, Struct):
            vectors += [(start + offset, size) for offset, size in field.vector_words]
    layout.vector_words = tuple(vectors)
