"""Forward pass, backward pass and Adam for a stack of Linear layers.

`vectors` has a row for each of the names below, laid out as torch orders parameters: a layer's
matrix, then its bias. `units` has a row for each unit of the network, inputs first, and a column
for each sample, so that inner loops run along the batch.
"""

import math

import numpy as np

from rlrun.agent.approximator import ADAM_BETAS
from rlrun.compiling import kernel

ONLINE, TARGET, MEAN, SQUARE, GRADIENT = range(5)
THIN = 8  # With no more rows than this, a plain loop beats the cost of setting BLAS up.
f32 = np.float32
ZERO, ONE, TINY = f32(0), f32(1), f32(1e-30)


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Good to float32's precision, and unlike libm's it vectorises."""
    # Lambert's continued fraction for tanh(x / 4), then the double-angle formula twice.
    y = (f32(9) if x > 9 else f32(-9) if x < -9 else x) / f32(4)
    s = y * y
    top = y * (ONE + s * (f32(17325 / 135135) + s * (f32(378 / 135135) + s * f32(1 / 135135))))
    bottom = ONE + s * (f32(62370 / 135135) + s * (f32(3150 / 135135) + s * f32(28 / 135135)))
    top, bottom = f32(2) * top * bottom, top * top + bottom * bottom
    return f32(2) * top * bottom / (top * top + bottom * bottom)


@kernel
def _activate(x: np.float32, tanh: bool) -> np.float32:
    return _tanh(x) if tanh else ZERO if x < 0 else x


@kernel
def _layer(vector: np.ndarray, at: int, inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the bias that start at `at`."""
    end = at + outputs * inputs
    return vector[at:end].reshape(outputs, inputs), vector[end : end + outputs]


@kernel
def _multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b"""
    if len(a) > THIN and len(b) > 2:
        np.dot(a, b, out)
        return
    out.fill(0)
    for row in range(len(a)):
        for k in range(len(b)):
            factor = a[row, k]
            for i in range(b.shape[1]):
                out[row, i] += factor * b[k, i]


@kernel
def _correlate(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b.T"""
    if min(len(a), len(b)) > THIN:
        np.dot(a, b.T, out)
        return
    for row in range(len(a)):
        for column in range(len(b)):
            out[row, column] = _inner(a, row, b[column])


@kernel
def _forward(weights: np.ndarray, widths: np.ndarray, tanh: bool, units: np.ndarray) -> np.ndarray:
    at, first, x = 0, widths[0], units[: widths[0]]
    for layer in range(1, len(widths)):
        matrix, bias = _layer(weights, at, len(x), widths[layer])
        y = units[first : first + len(bias)]
        _multiply(matrix, x, y)
        hidden = layer < len(widths) - 1
        for unit in range(len(y)):
            offset = bias[unit]
            for i in range(y.shape[1]):
                y[unit, i] = _activate(y[unit, i] + offset, tanh) if hidden else y[unit, i] + offset
        at, first, x = at + matrix.size + len(bias), first + len(y), y
    return x


@kernel
def predict(
    vectors: np.ndarray,
    widths: np.ndarray,
    readout: np.ndarray,
    tanh: bool,
    scale: float,
    units: np.ndarray,
    inputs: np.ndarray,
    q: np.ndarray,
) -> None:
    """units[0] keeps the pass over inputs[0], for `descend`."""
    for side in range(2):
        for feature in range(widths[0]):
            for i in range(inputs.shape[1]):
                units[side, feature, i] = inputs[side, i, feature] * f32(scale)
    for n in range(len(q)):
        head = _forward(vectors[TARGET if n == 1 else ONLINE], widths, tanh, units[min(n, 1)])
        _multiply(readout, head, q[n])


@kernel
def descend(
    vectors: np.ndarray,
    widths: np.ndarray,
    readout: np.ndarray,
    tanh: bool,
    units: np.ndarray,
    eps: float,
    max_norm: float,
    gradient: np.ndarray,
    lr: float,
    updates: int,
) -> None:
    values, slopes = units[0], units[1]
    at, first = vectors.shape[1], len(values) - widths[-1]
    dy = slopes[first:]
    _multiply(readout.T, gradient, dy)
    for layer in range(len(widths) - 2, -1, -1):
        inputs, outputs = widths[layer], len(dy)
        at, first = at - (inputs + 1) * outputs, first - inputs
        x, dx = values[first : first + inputs], slopes[first : first + inputs]
        matrix = _layer(vectors[ONLINE], at, inputs, outputs)[0]
        matrix_gradient, bias_gradient = _layer(vectors[GRADIENT], at, inputs, outputs)

        # A ReLU that is off for the whole batch, as half of them can be, passes nothing back.
        # Work on the rows of the others alone, with the gradient's memory to pack them in.
        live = _pack_live_rows(dy, bias_gradient)
        dy, packed = dy[: len(live)], matrix_gradient[: len(live)]
        if layer > 0:
            for row in range(len(live)):
                _copy_row(matrix, live[row], packed, row)
            _multiply(packed.T, dy, dx)
            for unit in range(inputs):
                for i in range(dx.shape[1]):
                    value = x[unit, i]
                    dx[unit, i] *= ONE - value * value if tanh else ONE if value > 0 else ZERO
        _correlate(dy, x, packed)
        _unpack_rows(matrix_gradient, live)
        dy = dx
    _adam(vectors, lr, eps, max_norm, updates)


@kernel
def _copy_row(source: np.ndarray, row: int, destination: np.ndarray, new_row: int) -> None:
    for i in range(source.shape[1]):
        destination[new_row, i] = source[row, i]


@kernel
def _pack_live_rows(rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Sum each row, move those that are not all zero to the top, and give their old places."""
    live, count = np.empty(len(rows), np.int64), 0
    for row in range(len(rows)):
        total = size = ZERO
        for i in range(rows.shape[1]):
            total += rows[row, i]
            size += abs(rows[row, i])
        sums[row] = total
        if size != 0:
            if count < row:
                _copy_row(rows, row, rows, count)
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
            _copy_row(rows, packed, rows, row)
            packed -= 1
        else:
            break


@kernel
def _adam(vectors: np.ndarray, lr: float, eps: float, max_norm: float, updates: int) -> None:
    weights, gradient = vectors[ONLINE], vectors[GRADIENT]
    means, squares = vectors[MEAN], vectors[SQUARE]
    clip = ONE
    if max_norm < np.inf:
        total = ZERO
        for i in range(len(gradient)):
            total += gradient[i] * gradient[i]
        clip = f32(min(1.0, max_norm / (math.sqrt(total) + 1e-6)))
    beta1, beta2 = ADAM_BETAS
    correction = math.sqrt(1 - beta2 ** float(updates))
    step, floor = f32(lr * correction / (1 - beta1 ** float(updates))), f32(eps * correction)
    for i in range(len(weights)):
        g = clip * gradient[i]
        mean = f32(beta1) * means[i] + f32(1 - beta1) * g
        square = f32(beta2) * squares[i] + f32(1 - beta2) * g * g
        # The moments of dead units would decay into denormals, which are slow.
        means[i] = ZERO if abs(mean) < TINY else mean
        squares[i] = ZERO if square < TINY else square
        weights[i] -= step * mean / (np.sqrt(square) + floor)


@kernel
def q_values(
    vectors: np.ndarray,
    widths: np.ndarray,
    readout: np.ndarray,
    tanh: bool,
    scale: float,
    inputs: np.ndarray,
) -> np.ndarray:
    """The forward pass for a few rows, where there is no batch to run loops along."""
    weights = vectors[ONLINE]
    widest = 0
    for width in widths:
        widest = max(widest, width)
    q, x, y = (
        np.empty((len(inputs), len(readout)), f32),
        np.empty(widest, f32),
        np.empty(widest, f32),
    )
    for row in range(len(inputs)):
        for k in range(widths[0]):
            x[k] = inputs[row, k] * f32(scale)
        at = 0
        for layer in range(1, len(widths)):
            matrix, bias = _layer(weights, at, widths[layer - 1], widths[layer])
            for unit in range(len(bias)):
                total = bias[unit] + _inner(matrix, unit, x)
                y[unit] = _activate(total, tanh) if layer < len(widths) - 1 else total
            at, x, y = at + matrix.size + len(bias), y, x
        for action in range(len(readout)):
            q[row, action] = _inner(readout, action, x)
    return q


@kernel
def greedy(
    vectors: np.ndarray,
    widths: np.ndarray,
    readout: np.ndarray,
    tanh: bool,
    scale: float,
    inputs: np.ndarray,
    actions: np.ndarray,
) -> None:
    q = q_values(vectors, widths, readout, tanh, scale, inputs)
    for row in range(len(q)):
        actions[row] = 0
        for action in range(1, q.shape[1]):
            if q[row, action] > q[row, actions[row]]:
                actions[row] = action


@kernel
def _inner(matrix: np.ndarray, row: int, x: np.ndarray) -> np.float32:
    total = ZERO
    for k in range(matrix.shape[1]):
        total += matrix[row, k] * x[k]
    return total
