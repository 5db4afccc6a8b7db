"""The first layer's products. They skip the zeros of sparse inputs, such as one-hot ones."""

from typing import NamedTuple

import numpy as np

from rlrun.compiling import inlined, kernel
from rlrun.networks.compiled.arithmetic import scale_input
from rlrun.networks.compiled.layers import Layout
from rlrun.networks.compiled.tiles import Tiles, cut_tiles

SPARSE = 40  # With no more than one input in this many set, loops beat BLAS.
FEW_FEATURES = 16
BLOCK = 128


class Inputs(NamedTuple):
    # The scaled inputs are in one of these three. The others are None, or have no rows.
    tiles: Tiles | None
    x: np.ndarray  # (batch, features). If places are listed, only those hold values.
    columns: np.ndarray  # (features, batch), for a convolution or for few features.
    places: np.ndarray  # Where x is not zero, counting along its rows.
    listed: np.ndarray  # [0] is how many places there are, or -1 if too many to list.


@kernel
def load_sides(network: Layout, raw: np.ndarray, sides: tuple[Inputs, Inputs]) -> None:
    for side in range(len(raw)):
        _load(network, raw[side], sides[side])


@inlined
def _load(network: Layout, raw: np.ndarray, inputs: Inputs) -> None:
    cut_tiles(network, raw, inputs.tiles)
    x, scaling = inputs.x, network.input_scaling
    columns, limit = inputs.columns, network.input_limit
    for k in range(len(columns)):
        factor, offset = scaling[0, k], scaling[1, k]
        for i in range(len(raw)):
            columns[k, i] = raw[i, k]
        for i in range(len(raw)):
            columns[k, i] = scale_input(columns[k, i], factor, offset, limit)
    if not len(x):
        return
    # If zeros stay zeros, as one-hot flags' do, the rest can be found before any is scaled.
    keeps_zeros = not scaling[1].any()
    inputs.listed[0] = _list_nonzero(raw, inputs.places) if keeps_zeros else -1
    for place in inputs.places[: max(0, inputs.listed[0])]:
        row, k = divmod(place, np.uint64(x.shape[1]))
        x[row, k] = scale_input(raw[row, k], scaling[0, k], scaling[1, k], limit)
    if inputs.listed[0] < 0:
        for i in range(len(x)):
            for j in range(x.shape[1]):
                x[i, j] = scale_input(raw[i, j], scaling[0, j], scaling[1, j], limit)
        inputs.listed[0] = _list_nonzero(x, inputs.places)


@kernel
def _list_nonzero(rows: np.ndarray, places: np.ndarray) -> int:
    """Gives how many there are, or -1 if `places` has no room for them all."""
    flat, count = rows.reshape(rows.size), 0
    for start in range(0, len(flat), BLOCK):
        first, found, length = np.uint64(start), np.uint8(0), min(BLOCK, len(flat) - start)
        for k in range(length):
            found = np.uint8(found + (flat[first + np.uint64(k)] != 0))
        if count + found > len(places):
            return -1
        while found:
            if flat[first] != 0:
                places[count], count, found = first, count + 1, np.uint8(found - 1)
            first += np.uint64(1)
    return count


@kernel
def first_product(matrix: np.ndarray, inputs: Inputs, y: np.ndarray) -> None:
    """y = matrix @ x.T"""
    if inputs.listed[0] < 0:
        np.dot(matrix, inputs.x.T, y)
        return
    y.fill(0)
    for place in inputs.places[: inputs.listed[0]]:
        i, k = divmod(place, np.uint64(matrix.shape[1]))
        value = inputs.x[i, k]
        for unit in range(len(y)):
            y[unit, i] += value * matrix[unit, k]


@kernel
def first_gradient(dy: np.ndarray, inputs: Inputs, gradient: np.ndarray) -> None:
    """gradient = dy @ x"""
    if inputs.listed[0] < 0:
        np.dot(dy, inputs.x, gradient)
        return
    gradient.fill(0)
    for place in inputs.places[: inputs.listed[0]]:
        i, k = divmod(place, np.uint64(gradient.shape[1]))
        value = inputs.x[i, k]
        for unit in range(len(dy)):
            gradient[unit, k] += value * dy[unit, i]
