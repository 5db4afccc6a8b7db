"""A convolution is a Linear layer over patches, with every position as one more sample.

Only a few positions' patches are cut at a time, so that they stay in the cache. A network
with no convolutions has None for `work`, which spares its first run from compiling any of this.
"""

import numpy as np

from rlrun.compiling import kernel
from rlrun.networks.compiled.arithmetic import correlate, multiply
from rlrun.networks.compiled.layers import Layout

COLUMNS = 192  # Of one product: positions times samples.


def work_shape(network: Layout, batch: int) -> tuple[int, int] | None:
    """Room for patches, for their outputs, and for one product's share of a gradient."""
    convolutions = network.layers[network.layers["positions"] > 0]
    if not len(convolutions):
        return None
    rows = int(np.maximum(convolutions["inputs"], convolutions["outputs"]).max())
    return 3, rows * max(COLUMNS, batch, convolutions["outputs"].max())


@kernel
def by_position(rows: np.ndarray, count: int) -> np.ndarray:
    """(count x positions, batch) as (count, positions x batch), in the same memory."""
    return rows.reshape(count, rows.size // count)


@kernel
def convolve(
    sources: np.ndarray, matrix: np.ndarray, x: np.ndarray, work: np.ndarray | None, y: np.ndarray
) -> None:
    """`sources` has a row for each position, and `y` one for each channel."""
    if work is None:
        return
    at_once = max(1, COLUMNS // x.shape[1])
    for first in range(0, len(sources), at_once):
        patches = _cut(sources[first : first + at_once], x, work[0])
        outputs, start = _matrix(work[1], len(y), patches.shape[1]), np.uint64(first * x.shape[1])
        multiply(matrix, patches, outputs)
        for channel in range(len(y)):
            for i in range(outputs.shape[1]):
                y[channel, start + np.uint64(i)] = outputs[channel, i]


@kernel
def back_through_convolution(
    sources: np.ndarray,
    matrix: np.ndarray,
    x: np.ndarray,
    work: np.ndarray | None,
    dy: np.ndarray,
    dx: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """`dx` has no rows if it is not wanted."""
    if work is None:
        return
    at_once, share = max(1, COLUMNS // x.shape[1]), _matrix(work[2], *gradient.shape)
    dx.fill(0)
    gradient.fill(0)
    for first in range(0, len(sources), at_once):
        patches = _cut(sources[first : first + at_once], x, work[0])
        slopes, start = _matrix(work[1], len(dy), patches.shape[1]), np.uint64(first * x.shape[1])
        for channel in range(len(dy)):
            for i in range(slopes.shape[1]):
                slopes[channel, i] = dy[channel, start + np.uint64(i)]
        correlate(slopes, patches, share)
        for channel in range(len(dy)):
            for k in range(share.shape[1]):
                gradient[channel, k] += share[channel, k]
        if len(dx):
            multiply(matrix.T, slopes, patches)
            _add_up(sources[first : first + at_once], patches, dx)


@kernel
def _matrix(memory: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return memory[: rows * columns].reshape(rows, columns)


@kernel
def _cut(sources: np.ndarray, x: np.ndarray, memory: np.ndarray) -> np.ndarray:
    batch = x.shape[1]
    patches = _matrix(memory, sources.shape[1], len(sources) * batch)
    for k in range(len(patches)):
        for position in range(len(sources)):
            source, start = sources[position, k], np.uint64(position * batch)
            if source < 0:
                for i in range(batch):
                    patches[k, start + np.uint64(i)] = 0
            else:
                for i in range(batch):
                    patches[k, start + np.uint64(i)] = x[np.uint64(source), i]
    return patches


@kernel
def _add_up(sources: np.ndarray, patches: np.ndarray, x: np.ndarray) -> None:
    """The backward pass of `_cut`."""
    for k in range(len(patches)):
        for position in range(len(sources)):
            source, start = sources[position, k], np.uint64(position * x.shape[1])
            if source >= 0:
                for i in range(x.shape[1]):
                    x[np.uint64(source), i] += patches[k, start + np.uint64(i)]


@kernel
def sources_of(network: Layout, layer: np.void) -> np.ndarray:
    return _matrix(network.sources[layer["patch"] :], layer["positions"], layer["inputs"])
