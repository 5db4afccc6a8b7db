"""The forward pass: for a batch to learn from, and for a few rows to act on."""

from typing import NamedTuple

import numpy as np

from rlrun.compiling import inlined, kernel
from rlrun.networks.compiled.arithmetic import (
    activate,
    matrix_and_bias,
    multiply_in_strips,
    scale_input,
)
from rlrun.networks.compiled.inputs import Inputs, first_product
from rlrun.networks.compiled.layers import RELU, Layout
from rlrun.networks.compiled.patches import by_position, convolve, sources_of
from rlrun.networks.compiled.tiles import Tiles, convolve_tiles, cut_tiles
from rlrun.networks.rows import ONE, ZERO, copy_row, f32, mean_of_rows


class Pass(NamedTuple):
    """A row for each unit and a column for each sample, so that inner loops run along the batch."""

    units: np.ndarray
    normed: np.ndarray  # The units of LayerNorms, before their activation.
    factors: np.ndarray  # A row for each layer: one over its LayerNorm's deviation.
    means: np.ndarray  # Two rows to work in.
    patches: np.ndarray | None  # For convolutions to work in.


@kernel
def predict(
    network: Layout,
    weights: np.ndarray,
    passes: np.ndarray,
    kept: Pass,
    spare: Pass,
    sides: tuple[Inputs, Inputs],
    outputs: np.ndarray,
) -> None:
    """Pass n runs weights[n % 2] on sides[n // 2]. Pass 0 is kept, for the backward pass."""
    for n in passes:
        _forward(network, weights[n % 2], sides[n // 2], spare if n else kept, outputs[n])


@inlined
def _forward(
    network: Layout, weights: np.ndarray, inputs: Inputs, work: Pass, outputs: np.ndarray
) -> None:
    x = inputs.columns
    for index, layer in enumerate(network.layers):
        matrix, bias = matrix_and_bias(weights, layer)
        rows = slice(layer["unit"], layer["unit"] + layer["units"])
        y = work.units[rows]
        if layer["joined"]:
            x = work.units[layer["unit"] - layer["inputs"] : layer["unit"]]
            for back in range(1, layer["joined"] + 1):
                copy_row(inputs.columns, len(inputs.columns) - back, x, len(x) - back)
        if layer["positions"]:
            _convolve(network, layer, weights, x, work.patches, inputs.tiles, y)
        else:
            if index or len(x):
                multiply_in_strips(matrix, x, y)
            else:
                first_product(matrix, inputs, y)
            _add_bias(layer, bias, y)
        if layer["norm_eps"]:
            _layer_norm(y, layer["norm_eps"], work.normed[rows], work.factors[index], work.means[0])
        if layer["norm_eps"] or layer["activation"] != RELU:
            activate(y.reshape(y.size), layer["activation"])
        x = y
    for row in range(len(x)):
        copy_row(x, row, outputs, row)


@kernel
def _convolve(
    network: Layout,
    layer: np.void,
    weights: np.ndarray,
    x: np.ndarray,
    patches: np.ndarray | None,
    tiles: Tiles | None,
    y: np.ndarray,
) -> None:
    matrix, bias = matrix_and_bias(weights, layer)
    channels = by_position(y, layer["outputs"])
    if layer["tiled"]:
        convolve_tiles(matrix, tiles, y)
    else:
        convolve(sources_of(network, layer), matrix, x, patches, channels)
    _add_bias(layer, bias, channels)


@kernel
def _add_bias(layer: np.void, bias: np.ndarray, y: np.ndarray) -> None:
    """A ReLU that comes straight after is done in the same sweep."""
    floor = ZERO if layer["activation"] == RELU and not layer["norm_eps"] else f32(-np.inf)
    for unit in range(len(y)):
        offset = bias[unit] if len(bias) else ZERO
        for i in range(y.shape[1]):
            value = y[unit, i] + offset
            y[unit, i] = floor if value < floor else value


@kernel
def _layer_norm(
    y: np.ndarray, eps: np.float32, normed: np.ndarray, factors: np.ndarray, means: np.ndarray
) -> None:
    mean_of_rows(y, means)
    factors.fill(0)
    for unit in range(len(y)):
        for i in range(len(means)):
            factors[i] += (y[unit, i] - means[i]) ** 2
    for i in range(len(means)):
        factors[i] = ONE / np.sqrt(factors[i] / f32(len(y)) + eps)
    for unit in range(len(y)):
        for i in range(len(means)):
            y[unit, i] = normed[unit, i] = (y[unit, i] - means[i]) * factors[i]


@kernel
def act(
    network: Layout,
    weights: np.ndarray,
    units: np.ndarray,
    patches: np.ndarray | None,
    tiles: Tiles | None,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """With no batch to run along, loops run along the units."""
    scaling = network.input_scaling
    for row in range(len(inputs)):
        x = units[-inputs.shape[1] :]
        cut_tiles(network, inputs[row : row + 1], tiles)
        for k in range(len(x) if tiles is None else 0):
            x[k] = scale_input(inputs[row, k], scaling[0, k], scaling[1, k], network.input_limit)
        for layer in network.layers:
            y = units[layer["unit"] : layer["unit"] + layer["units"]]
            if layer["joined"]:
                x = units[layer["unit"] - layer["inputs"] : layer["unit"]]
                for back in range(1, layer["joined"] + 1):
                    x[-back] = units[-back]
            if layer["positions"]:
                column = x.reshape(-1, 1)
                _convolve(network, layer, weights, column, patches, tiles, y.reshape(-1, 1))
            else:
                matrix, bias = matrix_and_bias(weights, layer)
                for unit in range(len(y)):
                    total = ZERO
                    for k in range(len(x)):
                        total += matrix[unit, k] * x[k]
                    y[unit] = total + bias[unit] if len(bias) else total
            if layer["norm_eps"]:
                mean, factor = f32(y.mean()), f32(1 / np.sqrt(y.var() + layer["norm_eps"]))
                for unit in range(len(y)):
                    y[unit] = (y[unit] - mean) * factor
            activate(y, layer["activation"])
            x = y
        for unit in range(len(x)):
            outputs[unit, row] = x[unit]
