"""QR-DQN (Dabney et al., 2018): an action's outputs are evenly spaced quantiles of its return."""

import math

from rlrun.agent.heads.head import Head, Sample
from rlrun.agent.heads.scalar import equally_likely, pop_art
from rlrun.compiling import kernel
from rlrun.networks.rows import ONE, ZERO, f32, mean_of_rows

# Huber's threshold, in deviations of the returns. A wide one would fit expectiles, whose mean is
# not the mean return.
KAPPA = f32(0.1)


@kernel
def midpoint(index: int, count: int) -> f32:
    return f32((index + 0.5) / count)


@kernel
def quantile_huber(error: f32, level: f32) -> tuple[f32, f32]:
    """The loss and its slope, for the quantile at `level`. `error` is it less one target."""
    slope = error / KAPPA
    slope = ONE if slope > ONE else -ONE if slope < -ONE else slope
    weighted = slope * (ONE - level if error > ZERO else level)
    return weighted * (error - slope * KAPPA / f32(2)), weighted


@kernel
def quantile_regression(sample: Sample) -> tuple[float, float]:
    """Summed over the quantiles, and averaged over the targets."""
    count, later, discount = len(sample.atoms), sample.later, f32(sample.discount)
    offset, total = f32(sample.target - sample.discount * later.mean()), ZERO
    for i in range(count):
        slope, level = ZERO, midpoint(i, count)
        for j in range(count):
            value, part = quantile_huber(sample.atoms[i] - offset - discount * later[j], level)
            total, slope = total + value, slope + part
        sample.slopes[i] = slope / count
    return float(total / count), abs(sample.discount) * math.sqrt(later.var())


HEAD = Head(mean_of_rows, quantile_regression, 1, pop_art, equally_likely)
