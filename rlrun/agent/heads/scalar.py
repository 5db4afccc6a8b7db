"""One output for each action, which is its Q-value."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rlrun.agent.heads.head import Head, Rescaling, Sample, Targets
from rlrun.agent.rules import LOSSES, Loss
from rlrun.compiling import kernel
from rlrun.networks.rows import mean_of_rows

SMALLEST_SPREAD = 1e-2  # Of the targets' size. All targets may be the same.


@cache
def regression(loss: Loss) -> Callable[[Sample], tuple[float, float]]:
    @kernel
    def fit(sample: Sample) -> tuple[float, float]:
        value, sample.slopes[0] = loss(sample.atoms[0] - sample.target, sample.huber_delta)
        return value, 0.0

    return fit


def pop_art(targets: Targets, scale: float, shift: float, atoms: int) -> Rescaling:
    """Targets get a mean of 0 and a deviation of 1 (van Hasselt et al., 2016)."""
    variance = max(targets.square - targets.mean**2, SMALLEST_SPREAD**2 * targets.square)
    new_scale, new_shift = np.array([math.sqrt(variance) or scale, targets.mean], "f4").tolist()
    offsets = np.full(atoms, (shift - new_shift) / new_scale)
    return Rescaling(new_scale, new_shift, np.eye(atoms) * scale / new_scale, offsets)


def equally_likely(outputs: Any) -> tuple[Any, Any]:
    return outputs, outputs.new_ones(1) / outputs.shape[-1]


HEAD = Head(mean_of_rows, regression(LOSSES["mse"]), 2, pop_art, equally_likely)
