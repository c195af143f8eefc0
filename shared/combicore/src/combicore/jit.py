"""The `@kernel` decorator: Numba compilation with a disk cache that notices changes in other files.

Numba stamps a cached function with its own source file, but compiles into it the kernels and constants
that it imports. After an edit or an upgrade of those it would run stale code. Here the stamp covers
every module that the kernel's module imports, directly or not, from its own package or from another
package that defines kernels.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

_FROM_IMPORT = re.compile(rb"^from +([\w.]+) +import", re.MULTILINE)
_packages_with_kernels = {"combicore"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on first use, without the GIL, and cache it. `options` go to `numba.njit`."""
    if function is None:
        return lambda function: _compile_lazily(function, options)
    return _compile_lazily(function, {})


def _compile_lazily(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(**{"nogil": True, "no_cfunc_wrapper": True, **options})(function)
    if is_jitted(dispatcher):  # not under NUMBA_DISABLE_JIT
        _packages_with_kernels.add(function.__module__.partition(".")[0])
        with suppress(RuntimeError):  # no folder is writable: compile in each process
            dispatcher._cache = _ImportAwareCache(function)
    return cast(Function, dispatcher)


class _ImportAwareCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = (self._impl.locator.get_source_stamp(), _stamp(function.__module__), numba.config.BOUNDSCHECK)
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler, and SciPy. Loading needs only the runtime.
        rtsys.initialize(target_context)
        compiled = self._load_overload(signature, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run time, not this run its result
            super().save_overload(signature, compiled)


@cache
def _announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("Compiling for this machine; later runs start at once.", file=sys.stderr)


@cache
def _stamp(module_name: str) -> str:
    """A hash of the sources of a module and of all that it imports from packages with kernels."""
    reached, waiting = {module_name}, [module_name]
    while waiting:
        found = _imports(waiting.pop()) - reached
        reached |= found
        waiting += found
    return hashlib.sha256(b"\0".join(_source(name) for name in sorted(reached))).hexdigest()


@cache
def _imports(module_name: str) -> set[str]:
    module = sys.modules.get(module_name)
    if module is None:
        return set()
    # The source reveals where constants came from; the namespace, where re-exported names did.
    names = {
        resolve_name(name.decode(), module.__package__) for name in _FROM_IMPORT.findall(_source(module_name))
    }
    for value in list(vars(module).values()):
        if is_jitted(value) or isinstance(value, type):
            names.add(value.__module__)
        elif isinstance(value, ModuleType) and not hasattr(module, "__path__"):
            # A package's namespace holds whichever submodules happen to be loaded, which varies by run.
            names.add(value.__name__)
    return {name for name in names if name.partition(".")[0] in _packages_with_kernels}


@cache
def _source(module_name: str) -> bytes:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return Path(file).read_bytes() if file and Path(file).is_file() else b""
