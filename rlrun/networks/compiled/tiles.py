"""A first convolution over a large picture, at a cost that follows what moves in it.

The picture is cut into tiles, one stride wide. Scaled inputs are zero wherever they show the
background, so most tiles can be left out. Each of the others is a row of one matrix product, which
gives what the tile adds to every output whose window covers it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rlrun.compiling import kernel
from rlrun.networks.compiled.arithmetic import scale_input
from rlrun.networks.compiled.layers import Layout, Tiling
from rlrun.networks.rows import ZERO

u64 = np.uint64


class Tiles(NamedTuple):
    """A batch's tiles. Without them, each kernel here compiles to nothing."""

    pixels: np.ndarray  # (tiles, numbers in one): the input that each number is.
    units: np.ndarray  # (tiles, products): the output that each product adds to, or -1.
    weights: np.ndarray  # (numbers in a tile, products): each weight's place in the layer's matrix.
    rows: np.ndarray  # (tiles, batch): its row in `values` and `products`, or -1 if it is blank.
    used: np.ndarray  # [0] is how many of those rows are in use.
    values: np.ndarray
    products: np.ndarray
    matrix: np.ndarray  # Laid out as `weights` is.
    differs: np.ndarray  # For each pixel: whether any channel is not the background's.


def empty_tiles(tiling: Tiling, batch: int) -> Tiles:
    channels, height, width, outputs, stride, span = tiling
    down, across = height // stride, width // stride
    inputs = np.arange(channels * height * width, dtype=np.uint32).reshape(-1, height, width)
    pixels = sliding_window_view(inputs, (stride, stride), (1, 2))[:, ::stride, ::stride]
    pixels = pixels.transpose(1, 2, 0, 3, 4).reshape(down * across, -1)

    shape = outputs, down - span + 1, across - span + 1
    units: np.ndarray = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    units = np.pad(units, [(0, 0), *[(span - 1, span - 1)] * 2], constant_values=-1)
    units = sliding_window_view(units, (span, span), (1, 2))[..., ::-1, ::-1]
    units = units.transpose(1, 2, 3, 4, 0).reshape(len(pixels), -1)

    weights: np.ndarray = np.arange(pixels.shape[1] * units.shape[1], dtype=np.uint32)
    weights = weights.reshape(outputs, channels, span, stride, span, stride)
    weights = weights.transpose(1, 3, 5, 2, 4, 0).reshape(pixels.shape[1], -1)
    return Tiles(
        pixels.copy(),
        units.copy(),
        weights.copy(),
        np.zeros((len(pixels), batch), np.int32),
        np.zeros(1, np.int64),
        np.zeros((len(pixels) * batch, pixels.shape[1]), np.float32),
        np.zeros((len(pixels) * batch, units.shape[1]), np.float32),
        np.zeros(weights.shape, np.float32),
        np.zeros(height * width, bool),
    )


@kernel
def cut_tiles(network: Layout, raw: np.ndarray, tiles: Tiles | None) -> None:
    if tiles is None:
        return
    _find_tiles(network.input_scaling, raw, tiles)
    (factors, offsets), limit = network.input_scaling, network.input_limit
    for i in range(len(raw)):
        for tile in range(len(tiles.rows)):
            if tiles.rows[tile, i] >= 0:
                row = u64(tiles.rows[tile, i])
                for j in range(tiles.pixels.shape[1]):
                    k = tiles.pixels[tile, j]
                    tiles.values[row, j] = scale_input(raw[i, k], factors[k], offsets[k], limit)


@kernel
def _find_tiles(scaling: np.ndarray, raw: np.ndarray, tiles: Tiles) -> None:
    rows, differs, count = tiles.rows, tiles.differs, 0
    channels = raw.shape[1] // len(differs)
    for i in range(len(raw)):
        differs.fill(False)
        for channel in range(channels):
            for pixel in range(len(differs)):
                k = u64(channel * len(differs) + pixel)
                differs[pixel] |= np.float32(raw[i, k]) * scaling[0, k] != -scaling[1, k]
        for tile in range(len(rows)):
            found = False
            for j in range(tiles.pixels.shape[1] // channels):
                found |= differs[tiles.pixels[tile, j]]
            rows[tile, i] = found
    for tile in range(len(rows)):  # Tile by tile, so that neighbouring rows share their outputs.
        for i in range(len(raw)):
            rows[tile, i], count = count if rows[tile, i] else -1, count + rows[tile, i]
    tiles.used[0] = count


@kernel
def convolve_tiles(matrix: np.ndarray, tiles: Tiles | None, y: np.ndarray) -> None:
    if tiles is None:
        return
    y.fill(0)
    flat, count = matrix.reshape(matrix.size), tiles.used[0]
    for j in range(len(tiles.matrix)):
        for k in range(tiles.matrix.shape[1]):
            tiles.matrix[j, k] = flat[tiles.weights[j, k]]
    np.dot(tiles.values[:count], tiles.matrix, tiles.products[:count])
    for tile in range(len(tiles.rows)):
        for i in range(y.shape[1]):
            if tiles.rows[tile, i] >= 0:
                row = u64(tiles.rows[tile, i])
                for k in range(tiles.units.shape[1]):
                    if tiles.units[tile, k] >= 0:
                        y[u64(tiles.units[tile, k]), i] += tiles.products[row, k]


@kernel
def tiles_gradient(dy: np.ndarray, tiles: Tiles | None, gradient: np.ndarray) -> None:
    """The backward pass of `convolve_tiles`, to its matrix."""
    if tiles is None:
        return
    flat, count = gradient.reshape(gradient.size), tiles.used[0]
    for tile in range(len(tiles.rows)):
        for i in range(dy.shape[1]):
            if tiles.rows[tile, i] >= 0:
                row = u64(tiles.rows[tile, i])
                for k in range(tiles.units.shape[1]):
                    unit = tiles.units[tile, k]
                    tiles.products[row, k] = dy[u64(unit), i] if unit >= 0 else ZERO
    np.dot(tiles.values[:count].T, tiles.products[:count], tiles.matrix)
    for j in range(len(tiles.matrix)):
        for k in range(tiles.matrix.shape[1]):
            flat[tiles.weights[j, k]] = tiles.matrix[j, k]
