"""The backward pass, and the optimiser's step."""

import math
from typing import NamedTuple

import numpy as np

from rlrun.compiling import inlined, kernel
from rlrun.networks.approximator import ADAM_BETAS, TINY
from rlrun.networks.compiled.arithmetic import (
    back_through_activation,
    correlate,
    matrix_and_bias,
    multiply,
)
from rlrun.networks.compiled.forward import Pass
from rlrun.networks.compiled.inputs import Inputs, first_gradient
from rlrun.networks.compiled.layers import Layout
from rlrun.networks.compiled.patches import back_through_convolution, by_position, sources_of
from rlrun.networks.compiled.tiles import tiles_gradient
from rlrun.networks.rows import ONE, ZERO, copy_row, f32


class Optimiser(NamedTuple):
    """Each vector is laid out as torch orders parameters: a layer's matrix, then its bias."""

    weights: np.ndarray  # A row each for the online network and the target.
    gradient: np.ndarray
    means: np.ndarray
    squares: np.ndarray
    eps: float
    max_norm: float
    target_tau: float


@kernel
def update(
    network: Layout,
    optimiser: Optimiser,
    inputs: Inputs,
    kept: Pass,
    spare: Pass,
    last_slopes: np.ndarray,
    lr: float,
    updates: int,
) -> None:
    _backward(network, optimiser.weights[0], inputs, kept, spare, last_slopes, optimiser.gradient)
    _adam(optimiser, lr, updates)
    if optimiser.target_tau:
        _follow(optimiser.weights[1], optimiser.weights[0], f32(optimiser.target_tau))


@inlined
def _backward(
    network: Layout,
    weights: np.ndarray,
    inputs: Inputs,
    kept: Pass,
    spare: Pass,
    last_slopes: np.ndarray,
    gradient: np.ndarray,
) -> None:
    slopes = spare.units
    for row in range(len(last_slopes)):
        copy_row(last_slopes, row, slopes, network.layers[-1]["unit"] + row)
    for index in range(len(network.layers) - 1, -1, -1):
        layer = network.layers[index]
        before = slice(network.layers[index - 1]["unit"], layer["unit"])
        rows = slice(layer["unit"], layer["unit"] + layer["units"])
        dy, outputs = slopes[rows], kept.units[rows]
        back_through_activation(dy.reshape(dy.size), outputs.reshape(dy.size), layer["activation"])
        if layer["norm_eps"]:
            _back_through_layer_norm(dy, kept.normed[rows], kept.factors[index], kept.means)
        matrix = matrix_and_bias(weights, layer)[0]
        matrix_gradient, bias_gradient = matrix_and_bias(gradient, layer)
        x, dx = kept.units[before] if index else inputs.columns, slopes[before]
        channels = by_position(dy, layer["outputs"])
        _sum_rows(channels, bias_gradient)
        if layer["tiled"]:
            tiles_gradient(dy, inputs.tiles, matrix_gradient)
        elif layer["positions"]:
            sources, work = sources_of(network, layer), spare.patches
            back_through_convolution(sources, matrix, x, work, channels, dx, matrix_gradient)
        else:
            _back_through_linear(matrix, x, inputs, dy, dx, matrix_gradient)


@inlined
def _back_through_linear(
    matrix: np.ndarray,
    x: np.ndarray,
    inputs: Inputs,
    dy: np.ndarray,
    dx: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """`dx` has no rows if it is not wanted, and `x` has none if it is in `inputs`."""
    # A ReLU that is off for the whole batch, as half of them can be, passes nothing back.
    # Work on the rows of the others alone, with the gradient's memory to pack them in.
    live = _pack_live_rows(dy)
    dy, packed = dy[: len(live)], gradient[: len(live)]
    if len(dx):
        for row in range(len(live)):
            copy_row(matrix, live[row], packed, row)
        multiply(packed.T, dy, dx)
    if len(x):
        correlate(dy, x, packed)
    else:
        first_gradient(dy, inputs, packed)
    _unpack_rows(gradient, live)


@kernel
def _sum_rows(rows: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = ZERO
        for i in range(rows.shape[1]):
            total += rows[row, i]
        sums[row] = total


@kernel
def _back_through_layer_norm(
    dy: np.ndarray, normed: np.ndarray, factors: np.ndarray, means: np.ndarray
) -> None:
    means.fill(0)
    share = ONE / f32(len(dy))
    for unit in range(len(dy)):
        for i in range(len(factors)):
            means[0, i] += share * dy[unit, i]
            means[1, i] += share * dy[unit, i] * normed[unit, i]
    for unit in range(len(dy)):
        for i in range(len(factors)):
            dy[unit, i] = factors[i] * (dy[unit, i] - means[0, i] - normed[unit, i] * means[1, i])


@kernel
def _pack_live_rows(rows: np.ndarray) -> np.ndarray:
    """Move the rows that are not all zero to the top, and give their old places."""
    live, count = np.empty(len(rows), np.int64), 0
    for row in range(len(rows)):
        size = ZERO
        for i in range(rows.shape[1]):
            size += abs(rows[row, i])
        if size != 0:
            if count < row:
                copy_row(rows, row, rows, count)
            live[count] = row
            count += 1
    return live[:count]


@kernel
def _unpack_rows(rows: np.ndarray, live: np.ndarray) -> None:
    packed = len(live) - 1
    for row in range(len(rows) - 1, -1, -1):
        if packed < 0 or live[packed] != row:
            for i in range(rows.shape[1]):
                rows[row, i] = 0
        elif packed < row:
            copy_row(rows, packed, rows, row)
            packed -= 1
        else:
            break


@kernel
def _adam(optimiser: Optimiser, lr: float, updates: int) -> None:
    weights, gradient = optimiser.weights[0], optimiser.gradient
    means, squares = optimiser.means, optimiser.squares
    clip = ONE
    if optimiser.max_norm < np.inf:
        total = ZERO
        for i in range(len(gradient)):
            total += gradient[i] * gradient[i]
        clip = f32(min(1.0, optimiser.max_norm / (math.sqrt(total) + 1e-6)))
    beta1, beta2 = ADAM_BETAS
    correction = math.sqrt(1 - beta2 ** float(updates))
    step = f32(lr * correction / (1 - beta1 ** float(updates)))
    floor = f32(optimiser.eps * correction)
    for i in range(len(weights)):
        g = clip * gradient[i]
        mean = f32(beta1) * means[i] + f32(1 - beta1) * g
        square = f32(beta2) * squares[i] + f32(1 - beta2) * g * g
        means[i] = ZERO if abs(mean) < f32(TINY) else mean
        squares[i] = ZERO if square < f32(TINY) else square
        weights[i] -= step * mean / (np.sqrt(square) + floor)


@kernel
def _follow(follower: np.ndarray, weights: np.ndarray, rate: np.float32) -> None:
    for i in range(len(weights)):
        follower[i] += rate * (weights[i] - follower[i])
