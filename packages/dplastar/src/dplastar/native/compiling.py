"""The decorators for structs and for the kernels that work on them."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast, get_type_hints

from combicore.jit import kernel
from dplastar.native.numba_types import numba_type
from dplastar.native.structs import Layout, lay_out

Function = TypeVar("Function", bound=Callable[..., Any])

SLICE = 1 << 20
"""The steps that a kernel takes before it returns to Python, which then sees a Ctrl-C."""


def struct(layout: Layout) -> Layout:
    """Give a `Struct` or `Row` the fields that its annotations name."""
    lay_out(layout)
    layout._numba_type_ = numba_type(layout)  # type: ignore[attr-defined]
    return layout


def routine(function: Function) -> Function:
    """A kernel that only other kernels call."""
    return _compiled_once(function, no_cpython_wrapper=True)


def entry(function: Function) -> Function:
    """A kernel that Python calls too, with arguments of the annotated types, which nothing checks.

    Numba's own dispatch takes microseconds for each struct, which is as long as a small search.
    """
    dispatcher: Any = _compiled_once(function)
    compiled = cache(dispatcher._compile_for_args)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments)

    call._numba_type_ = dispatcher._numba_type_  # type: ignore[attr-defined]
    return cast(Function, call)


def _compiled_once(function: Function, **options: bool) -> Function:
    """Compile for the annotated types alone. Numba would compile again for each constant argument."""
    dispatcher: Any = kernel(_nrt=False, error_model="numpy", **options)(function)
    find_template = dispatcher.get_call_template

    def compile_as_annotated(*_: Any) -> Any:
        hints = get_type_hints(function)
        result = numba_type(hints.pop("return"))
        if not dispatcher.overloads:
            dispatcher.compile(result(*map(numba_type, hints.values())))
            dispatcher.disable_compile()
        [overload] = dispatcher.overloads.values()
        return overload.entry_point

    def get_call_template(arguments: Any, keywords: Any) -> Any:
        if not dispatcher.overloads:
            compile_as_annotated()
        return find_template(arguments, keywords)

    dispatcher.get_call_template = get_call_template
    dispatcher._compile_for_args = compile_as_annotated
    return dispatcher
