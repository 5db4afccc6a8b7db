"""The small pieces that the forward and backward passes are made of."""

import numpy as np

from rlrun.compiling import inlined, kernel
from rlrun.networks.blas import largest_unpacked_product
from rlrun.networks.compiled.layers import RELU, TANH
from rlrun.networks.rows import ONE, ZERO, f32

THIN = 8  # With no more rows than this, a plain loop beats the cost of setting BLAS up.
UNPACKED = largest_unpacked_product()


@kernel
def tanh(x: np.float32) -> np.float32:
    """Good to float32's precision, and unlike libm's it vectorises."""
    # Lambert's continued fraction for tanh(x / 4), then the double-angle formula twice.
    y = (f32(9) if x > 9 else f32(-9) if x < -9 else x) / f32(4)
    s = y * y
    top = y * (ONE + s * (f32(17325 / 135135) + s * (f32(378 / 135135) + s * f32(1 / 135135))))
    bottom = ONE + s * (f32(62370 / 135135) + s * (f32(3150 / 135135) + s * f32(28 / 135135)))
    top, bottom = f32(2) * top * bottom, top * top + bottom * bottom
    return f32(2) * top * bottom / (top * top + bottom * bottom)


@kernel
def activate(values: np.ndarray, activation: int) -> None:
    if activation == RELU:
        for i in range(len(values)):
            values[i] = ZERO if values[i] < 0 else values[i]
    elif activation == TANH:
        for i in range(len(values)):
            values[i] = tanh(values[i])


@kernel
def back_through_activation(slopes: np.ndarray, outputs: np.ndarray, activation: int) -> None:
    if activation == RELU:
        for i in range(len(slopes)):
            slopes[i] = slopes[i] if outputs[i] > 0 else ZERO
    elif activation == TANH:
        for i in range(len(slopes)):
            slopes[i] *= ONE - outputs[i] * outputs[i]


@kernel
def scale_input(x: np.float32, factor: np.float32, offset: np.float32, limit: np.float32) -> f32:
    x = f32(x) * factor + offset
    return limit if x > limit else -limit if x < -limit else x


@kernel
def matrix_and_bias(vector: np.ndarray, layer: np.void) -> tuple[np.ndarray, np.ndarray]:
    at, inputs, outputs = layer["at"], layer["inputs"], layer["outputs"]
    end = at + outputs * inputs
    return vector[at:end].reshape(outputs, inputs), vector[end : end + layer["biases"]]


@kernel
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b"""
    if len(a) > THIN and len(b) > 2:
        np.dot(a, b, out)
        return
    out.fill(0)
    fours = len(b) - len(b) % 4
    for row in range(len(a)):
        for k in range(0, fours, 4):  # Four at a time, to write a quarter as often.
            p, q, r, s = a[row, k], a[row, k + 1], a[row, k + 2], a[row, k + 3]
            for i in range(b.shape[1]):
                out[row, i] += p * b[k, i] + q * b[k + 1, i] + r * b[k + 2, i] + s * b[k + 3, i]
        for k in range(fours, len(b)):
            factor = a[row, k]
            for i in range(b.shape[1]):
                out[row, i] += factor * b[k, i]


@inlined
def multiply_in_strips(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """`multiply`, a few of `a`'s rows at a time if that spares BLAS from copying them."""
    rows = UNPACKED // b.size // 4 * 4
    if not THIN <= rows < len(a):
        multiply(a, b, out)
        return
    for first in range(0, len(a), rows):
        np.dot(a[first : first + rows], b, out[first : first + rows])


@kernel
def correlate(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b.T"""
    if min(len(a), len(b)) > THIN:
        np.dot(a, b.T, out)
        return
    for row in range(len(a)):
        for column in range(len(b)):
            total = ZERO
            for i in range(a.shape[1]):
                total += a[row, i] * b[column, i]
            out[row, column] = total
