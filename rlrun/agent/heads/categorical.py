"""C51 (Bellemare et al., 2017): an action's outputs are the logits of evenly spaced returns.

Users do not know their range of returns, so the support follows the targets.
"""

import math
from typing import Any

import numpy as np

from rlrun.agent.heads.head import Head, Rescaling, Sample, Targets
from rlrun.compiling import kernel
from rlrun.networks.rows import ONE, ZERO, copy_row, f32

REACH = 3.0  # The support runs from minus this to this, in normalised units.
MARGIN = 1.3  # A new support is this much wider than the targets' range.
LOOSEST = 2.0  # It stays until they leave it, or it is this much wider.
UNSEEN = 6.0  # How far the logits beyond an old support start below those at its edge.


@kernel
def support(atom: Any, atoms: int) -> Any:
    return REACH * (2 * atom / (atoms - 1) - 1)


@kernel
def exp(x: f32) -> f32:
    """For x up to 0. Unlike libm's, it vectorises: a Taylor series, squared five times."""
    y = (f32(-20) if x < -20 else x) / f32(32)
    tail = f32(1 / 24) + y * (f32(1 / 120) + y * (f32(1 / 720) + y * f32(1 / 5040)))
    y = ONE + y * (ONE + y * (f32(1 / 2) + y * (f32(1 / 6) + y * tail)))
    for _ in range(5):
        y *= y
    return y


@kernel
def softmax_means(logits: np.ndarray, q: np.ndarray) -> None:
    """Leaves probabilities in place of the logits."""
    atoms, batch = logits.shape
    copy_row(logits, 0, q.reshape(1, batch), 0)
    for atom in range(atoms):
        for i in range(batch):
            q[i] = logits[atom, i] if logits[atom, i] > q[i] else q[i]
    for atom in range(atoms):
        for i in range(batch):
            logits[atom, i] = exp(logits[atom, i] - q[i])
    q.fill(0)
    for atom in range(atoms):
        for i in range(batch):
            q[i] += logits[atom, i]
    for atom in range(atoms):
        for i in range(batch):
            logits[atom, i] /= q[i]
    q.fill(0)
    for atom in range(atoms):
        value = f32(support(atom, atoms))
        for i in range(batch):
            q[i] += value * logits[atom, i]


@kernel
def project(chances: np.ndarray, offset: float, discount: float, out: np.ndarray) -> None:
    """Share the chance of each offset + discount x atom between the two atoms on either side."""
    last = len(out) - 1
    first_place = (offset - discount * REACH + REACH) * last / (2 * REACH)
    out.fill(0)
    for atom in range(len(chances)):
        place = first_place + discount * atom
        place = min(place, last) if place > 0 else 0.0
        below = min(int(place), last - 1)
        out[np.uint64(below)] += chances[atom] * (below + 1 - place)
        out[np.uint64(below + 1)] += chances[atom] * (place - below)


@kernel
def cross_entropy(sample: Sample) -> tuple[float, float]:
    atoms, wanted, mean, square, loss = len(sample.atoms), sample.slopes, 0.0, 0.0, ZERO
    for atom in range(atoms):
        mean += sample.later[atom] * support(atom, atoms)
        square += sample.later[atom] * support(atom, atoms) ** 2
    project(sample.later, sample.target - sample.discount * mean, sample.discount, wanted)
    for atom in range(atoms):
        if wanted[atom] > 1e-6:  # Logarithms are slow, and the loss is only logged.
            loss -= wanted[atom] * np.log(sample.atoms[atom])
        sample.slopes[atom] = sample.atoms[atom] - wanted[atom]
    return float(loss), abs(sample.discount) * math.sqrt(max(0.0, square - mean**2))


def moved_support(targets: Targets, scale: float, shift: float, atoms: int) -> Rescaling:
    """The logits of the new atoms are interpolated between those of the old."""
    middle, half = (targets.highest + targets.lowest) / 2, (targets.highest - targets.lowest) / 2
    fits = abs(middle - shift) + half <= REACH * scale <= LOOSEST * half
    new_scale, new_shift = (scale, shift) if fits or not half else (MARGIN * half / REACH, middle)
    old = support(np.arange(atoms), atoms)
    new = (old * new_scale + new_shift - shift) / scale
    matrix = np.transpose([np.interp(new, old, column) for column in np.eye(atoms)])
    beyond = ((abs(new) - REACH) / (old[1] - old[0])).clip(0, 1)
    return Rescaling(new_scale, new_shift, matrix, -UNSEEN * beyond)


def distribution(logits: Any) -> tuple[Any, Any]:
    atoms = logits.shape[-1]
    return logits.new_tensor(support(np.arange(atoms), atoms)), logits.softmax(-1)


HEAD = Head(softmax_means, cross_entropy, 0, moved_support, distribution)
