"""Compiling kernels with Numba, and calling them cheaply."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. Indices go unchecked, so callers validate shapes."""
    # These two flags let sums vectorise. Full fastmath would also delete the checks for NaN.
    options = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(F, options(function))


def bind(function: Any, *fixed: Any) -> Callable[..., Any]:
    """`partial` for a kernel whose other arguments will have the same types on every call.

    Numba would otherwise work out the types anew each time, which takes as long as a small kernel.
    """

    def first_call(*rest: Any) -> Any:
        compiled = function.compile(tuple(map(numba.typeof, fixed + rest)))
        bound.__setstate__((compiled, fixed, {}, None))  # type: ignore[attr-defined]
        return bound(*rest)

    bound = partial(first_call)
    return bound
