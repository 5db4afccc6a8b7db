"""The one set of options under which Numba compiles rlrun's kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. Indices go unchecked, so callers validate shapes."""
    # These two flags let sums vectorise. Full fastmath would also delete the checks for NaN.
    options = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(F, options(function))
