"""The BLAS that the kernels call."""

from functools import cache

import scipy.linalg  # noqa: F401  Numba's BLAS is SciPy's, which must be loaded to be found.
from threadpoolctl import ThreadpoolController

AVX512_KERNELS = ("SkylakeX", "Cooperlake", "SapphireRapids")


@cache
def libraries() -> ThreadpoolController:
    """Finding them takes longer than a sweep's job can spare."""
    return ThreadpoolController().select(user_api="blas")


def largest_unpacked_product() -> int:
    """In multiplications. Above it OpenBLAS first copies both matrices, for a fifth of the time."""
    kernels = {library.get("architecture") for library in libraries().info()}
    return 1_000_000 if kernels.intersection(AVX512_KERNELS) else 0
