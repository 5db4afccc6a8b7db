"""A convolution is a Linear layer over patches, with every position as one more sample."""

import numpy as np

from rlrun.agent.dense.arithmetic import copy_row
from rlrun.compiling import kernel


@kernel
def by_position(rows: np.ndarray, count: int) -> np.ndarray:
    """(count x positions, batch) as (count, positions x batch), in the same memory."""
    return rows.reshape(count, rows.size // count)


@kernel
def patch_rows(layer: np.void) -> slice:
    return slice(layer["patch"], layer["patch"] + layer["inputs"] * layer["positions"])


@kernel
def cut_patches(sources: np.ndarray, x: np.ndarray, patches: np.ndarray) -> None:
    for row in range(len(sources)):
        if sources[row] >= 0:
            copy_row(x, sources[row], patches, row)
        else:
            for i in range(patches.shape[1]):
                patches[row, i] = 0


@kernel
def add_up_patches(sources: np.ndarray, patches: np.ndarray, x: np.ndarray) -> None:
    """The backward pass of `cut_patches`."""
    x.fill(0)
    for row in range(len(sources)):
        if sources[row] >= 0:
            source = sources[row]
            for i in range(x.shape[1]):
                x[source, i] += patches[row, i]
