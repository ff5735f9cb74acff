"""Decorators for numba kernels, whose machine code is cached on disk."""

import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function so that it releases the GIL."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _DependencyCache(function)
    return compiled


def inner(function: Callable[..., Any]) -> Any:
    """A kernel for inner loops that make no array: counting references would take most of their time."""
    return kernel(function, _nrt=False, forceinline=True)


class _DependencyCache(FunctionCache):
    """Numba watches only a kernel's own file, yet compiles in the kernels and constants that it uses."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        function = self._py_func
        described = repr(list(_dependencies(function.__code__, function.__globals__, set())))
        return *super()._index_key(signature, codegen), hashlib.sha256(described.encode()).hexdigest()


def _dependencies(code: CodeType, scope: dict[str, Any], seen: set[Dispatcher]) -> Iterator[Any]:
    """The bytecode and constants of a function, and of all the kernels that it reaches."""
    yield code.co_code, code.co_names
    values = [*code.co_consts, *(scope[name] for name in code.co_names if name in scope)]
    for module in [value for value in values if isinstance(value, ModuleType)]:
        values += [vars(module)[name] for name in code.co_names if name in vars(module)]
    for value in values:
        if isinstance(value, CodeType):
            yield from _dependencies(value, scope, seen)
        elif isinstance(value, Dispatcher) and value not in seen:
            seen.add(value)
            yield from _dependencies(value.py_func.__code__, value.py_func.__globals__, seen)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | complex | str | tuple | np.number | np.dtype):
            yield value
