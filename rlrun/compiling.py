"""Compiling kernels with Numba, and calling them cheaply."""

import hashlib
import inspect
import logging
import marshal
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.extending import register_jitable
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# These two flags let sums vectorise. Full fastmath would also delete the checks for NaN.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
_compiling = Lock()


def kernel(function: F) -> F:
    """Mark a function that `bind` or another kernel will compile. Its indices go unchecked."""
    return register_jitable(**OPTIONS)(function)


def bind(function: Callable[..., Any], *fixed: Any) -> Callable[..., Any]:
    """`partial`, compiled for exactly the types of `fixed`.

    Working out an array's type takes Numba as long as a small kernel runs. So every array is bound
    here, once, and only numbers are left to give at each call.
    """
    rest = list(inspect.signature(function).parameters.values())[len(fixed) :]
    if unbound := [parameter.name for parameter in rest if parameter.annotation not in SCALARS]:
        raise TypeError(f"{function.__name__} needs {', '.join(unbound)} to be bound.")
    types = (*map(numba.typeof, fixed), *(SCALARS[parameter.annotation] for parameter in rest))
    return partial(_compile(function, types), *fixed)


@cache
def _compile(function: Callable[..., Any], types: tuple) -> Callable[..., Any]:
    """Numba's cache sees edits only in a kernel's own file, and has no lock. This adds both."""
    digest = hashlib.sha256(repr((types, _contents(function))).encode()).hexdigest()[:16]
    with _compiling, ExitStack() as stack:
        root = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        folder = Path(root or user_cache_path("rlrun"), f"{function.__name__}-{digest}")
        if not folder.exists():
            _explain_the_wait()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock"))
        except OSError:
            return numba.njit(**OPTIONS)(function).compile(types)
        stack.callback(setattr, numba.config, "CACHE_DIR", root)
        numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        return numba.njit(cache=True, **OPTIONS)(function).compile(types)


@cache
def _contents(function: Callable[..., Any]) -> tuple:
    """A kernel's code, and that of every kernel and constant that it names."""
    named = inspect.getclosurevars(function)
    return marshal.dumps(function.__code__, 2), [
        _contents(value) if inspect.isfunction(value) else repr(value)
        for _, value in sorted({**named.globals, **named.nonlocals}.items())
        if not inspect.ismodule(value)
    ]


@cache
def _explain_the_wait() -> None:
    logging.getLogger("rlrun").warning("Compiling for this machine. Later runs start sooner.")
