"""Kernels over rows of float32, with a column for each sample. Slices would be slower."""

import numpy as np

from rlrun.compiling import kernel

f32 = np.float32
ZERO, ONE = f32(0), f32(1)


@kernel
def copy_row(source: np.ndarray, row: int, destination: np.ndarray, new_row: int) -> None:
    for i in range(source.shape[1]):
        destination[new_row, i] = source[row, i]


@kernel
def mean_of_rows(rows: np.ndarray, means: np.ndarray) -> None:
    means.fill(0)
    share = ONE / f32(len(rows))
    for row in range(len(rows)):
        for i in range(len(means)):
            means[i] += share * rows[row, i]
