"""Hashing states, for the tables that count them."""

import numpy as np

from rlrun.compiling import kernel

TABLE_SIZE = 2**20
u64 = np.uint64


@kernel
def mix(x: np.uint64) -> np.uint64:
    x = (x ^ (x >> u64(31))) * u64(0x9E3779B97F4A7C15)
    return x ^ (x >> u64(29))


@kernel
def hashed(value: int, place: int) -> np.uint64:
    """A state's hash is the sum of these, which unlike a chain of them vectorises."""
    return mix(u64(value) + u64(place << 32))
