"""A batch's TD errors, loss and gradient, under a target rule and a loss from rules.py."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from rlrun.agent.architecture import WIDEST_EXTRA_GAP
from rlrun.agent.rules import Loss, QValues, Rule, argmax
from rlrun.compiling import kernel

# Running means, in the environment's units, and how many updates they have seen. Then whether
# every input is a flag.
MOMENTS = 7
TARGET_MEAN, TARGET_SQUARE, REWARD_MEAN, REWARD_SQUARE, ERROR_SIZE, UPDATES, FLAGS = range(MOMENTS)
MOMENTS_RATE = 1e-3
ERRORS_IN_DELTA = 4.0
USUAL_REWARD_DEVIATIONS = 2.0


class Batch(NamedTuple):
    """What one update works on. Q-values and errors are in the network's normalised units."""

    transitions: np.ndarray
    inputs: np.ndarray  # (2, batch, inputs): the first states, then the last.
    masks: np.ndarray  # (2, batch, actions) likewise, or with no columns if all are always legal.
    weights: np.ndarray
    q: np.ndarray  # (4, actions, batch), in the order of QValues.
    errors: np.ndarray
    gradient: np.ndarray  # dLoss/dq[0]


class Settings(NamedTuple):
    value_scaling: np.ndarray  # Q = [0] x output + [1]
    moments: np.ndarray
    huber_delta: float  # 0 follows the errors.
    advantage_learning: float
    keeps_moments: bool = True


@cache
def td_kernel(rule: Rule, loss: Loss) -> Callable[[Batch, Settings], tuple[float, float]]:
    @kernel
    def td(batch: Batch, settings: Settings) -> tuple[float, float]:
        """Fill in the errors and the gradient. Give the loss, and the taken actions' mean Q."""
        scale, shift = float(settings.value_scaling[0]), float(settings.value_scaling[1])
        moments, size = settings.moments, len(batch.transitions)
        _rule_out_illegal_actions(batch)
        batch.gradient.fill(0)
        usual, per_scale, per_sample = _usual_sizes(moments), 1 / scale, 1 / size
        total = q_total = targets = target_squares = rewards = reward_squares = errors = 0.0
        for i in range(size):
            q = QValues(batch.q[0, :, i], batch.q[1, :, i], batch.q[2, :, i], batch.q[3, :, i])
            step = batch.transitions[i]
            action, reward, discount = (
                np.uint64(step["action"]),
                np.float64(step["reward"]),
                step["discount"],
            )
            # A terminal state may have no legal action, and so no value.
            target = reward + discount * (scale * rule(q) + shift) if discount else reward
            error = q.online[action] - (target - shift) * per_scale
            if settings.advantage_learning:
                gap = q.target[argmax(q.target)] - q.target[action]
                error += min(settings.advantage_learning * gap, WIDEST_EXTRA_GAP)
            delta = settings.huber_delta or _auto_delta(usual, reward, discount)
            value, slope = loss(error, delta * per_scale)
            weight = batch.weights[i] * step["weight"]
            batch.errors[i], batch.gradient[action, i] = error, weight * slope * per_sample
            total, q_total = total + weight * value, q_total + q.online[action]
            if not settings.keeps_moments:
                continue
            targets, target_squares = targets + target, target_squares + target**2
            rewards, reward_squares = rewards + reward, reward_squares + reward**2
            errors += min(scale * abs(error), usual[0])

        moments[UPDATES] += 1
        rate = max(MOMENTS_RATE, 1 / moments[UPDATES])
        for index, found in enumerate((targets, target_squares, rewards, reward_squares, errors)):
            moments[index] += rate * (found / size - moments[index])
        return scale**2 * total / size, scale * q_total / size + shift

    return td


@kernel
def _usual_sizes(moments: np.ndarray) -> tuple[float, float, float]:
    """Huber's usual threshold, the mean reward, and how far from it a usual one lies."""
    mean, square = moments[REWARD_MEAN], moments[REWARD_SQUARE]
    spread = USUAL_REWARD_DEVIATIONS * math.sqrt(max(0.0, square - mean**2))
    # With flags, states have weights of their own, so one's wild errors do the others no harm.
    delta = 0.0 if moments[FLAGS] else ERRORS_IN_DELTA * moments[ERROR_SIZE]
    return delta or math.inf, mean, spread


@kernel
def _auto_delta(usual: tuple[float, float, float], reward: float, discount: float) -> float:
    """Huber's loss plays down what is rare. That must not be a crash, a goal or a large bill."""
    delta, mean, spread = usual
    return delta + max(0.0, abs(reward - mean) - spread) if discount else math.inf


@kernel
def _rule_out_illegal_actions(batch: Batch) -> None:
    q, masks = batch.q, batch.masks
    for field in range(len(q)):
        for action in range(masks.shape[2]):
            for i in range(masks.shape[1]):
                q[field, action, i] = (
                    q[field, action, i] if masks[field // 2, i, action] else -np.inf
                )
