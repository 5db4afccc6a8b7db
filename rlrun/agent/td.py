"""A batch's targets, errors and gradient, under a target rule and a head."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlrun.agent.heads import HEADS, dueling, scalar
from rlrun.agent.heads.head import Sample, Targets
from rlrun.agent.replay import TRANSITION
from rlrun.agent.rules import Loss, QValues, Rule, argmax
from rlrun.agent.values import reader
from rlrun.compiling import kernel
from rlrun.networks.approximator import Passes
from rlrun.networks.architecture import WIDEST_EXTRA_GAP

# Running means, in the environment's units, and how many updates they have seen. Then whether
# every input is a flag, and the range of the target distributions.
MOMENTS = 9
TARGET_MEAN, TARGET_SQUARE, REWARD_MEAN, REWARD_SQUARE, ERROR_SIZE, UPDATES = range(6)
FLAGS, LOWEST, HIGHEST = range(6, MOMENTS)
MOMENTS_RATE = 1e-3
ERRORS_IN_DELTA = 4.0
USUAL_DEVIATIONS = 2.0


class Batch(NamedTuple):
    """What one update works on. Q-values and errors are in the network's normalised units."""

    transitions: np.ndarray
    passes: Passes
    masks: np.ndarray  # (2, batch, actions), or with no columns if all are always legal.
    weights: np.ndarray
    q: np.ndarray  # (4, actions, batch), in the order of QValues.
    errors: np.ndarray
    work: np.ndarray  # (3, atoms), for a Sample.


class Settings(NamedTuple):
    value_scaling: np.ndarray  # Q = [0] x normalised Q + [1]
    moments: np.ndarray
    huber_delta: float  # 0 follows the errors.
    advantage_learning: float


def empty_batch(passes: Passes, masks: np.ndarray, actions: int, atoms: int = 1) -> Batch:
    size = passes.inputs.shape[1]
    return Batch(
        transitions=np.zeros(size, TRANSITION),
        passes=passes,
        masks=np.ones((2, size, masks.shape[1]), bool),
        weights=np.ones(size, np.float32),
        # So that a rule which reads a pass that it did not ask for fails at once.
        q=np.full((len(passes.outputs), actions, size), np.nan, np.float32),
        errors=np.zeros(size, np.float32),
        work=np.zeros((3, atoms), np.float32),
    )


def targets_of(moments: np.ndarray) -> Targets:
    return Targets(*moments[[TARGET_MEAN, TARGET_SQUARE, LOWEST, HIGHEST]].tolist())


@cache
def td_kernel(
    rule: Rule, loss: Loss, head: str = "scalar", atoms: int = 1
) -> Callable[[Batch, Settings], tuple[float, float]]:
    read, power = reader(head), HEADS[head].loss_power
    fit = scalar.regression(loss) if head == "scalar" else HEADS[head].loss

    @kernel
    def td(batch: Batch, settings: Settings) -> tuple[float, float]:
        """Fill in the errors and the gradient. Give the loss, and the taken actions' mean Q."""
        scale, shift = float(settings.value_scaling[0]), float(settings.value_scaling[1])
        (wanted, _, outputs, gradient), size = batch.passes, len(batch.transitions)
        for n in wanted:
            read(outputs[n], atoms, batch.masks[n // 2], batch.q[n])
        gradient.fill(0)
        usual, per_scale, per_sample = _usual_sizes(settings.moments), 1 / scale, 1 / size
        ours, later, slopes = batch.work[0], batch.work[1], batch.work[2]
        total = q_total = targets = target_squares = rewards = reward_squares = errors = 0.0
        lowest, highest = math.inf, -math.inf
        for i in range(size):
            step, each = batch.transitions[i], batch.q[:, :, i]
            action, reward, discount = step["action"], np.float64(step["reward"]), step["discount"]
            q = QValues(each[0], each[1], each[2], each[3], action)
            next_value, bonus = _with_bonus(rule(q))
            # A terminal state may have no legal action, and so no value.
            target = reward + discount * (scale * next_value + shift) if discount else reward
            aim = (target - shift) * per_scale + bonus - _extra_gap(q, settings.advantage_learning)

            first = np.uint64(action * atoms)
            first_later = np.uint64(_nearest(q.next_target, next_value) * atoms if atoms > 1 else 0)
            for atom in range(atoms):
                ours[atom] = outputs[0, first + np.uint64(atom), i]
                later[atom] = outputs[3, first_later + np.uint64(atom), i]
            delta = (settings.huber_delta or _auto_delta(usual, reward, discount)) * per_scale
            value, deviation = fit(Sample(ours, later, slopes, aim, discount, delta))
            weight, predicted = batch.weights[i] * step["weight"], q.online[np.uint64(action)]
            for atom in range(atoms):
                gradient[first + np.uint64(atom), i] = weight * per_sample * slopes[atom]
            batch.errors[i] = predicted - aim

            total, q_total = total + weight * value, q_total + predicted
            targets += target
            target_squares += target**2 + (scale * deviation) ** 2
            rewards, reward_squares = rewards + reward, reward_squares + reward**2
            errors += min(scale * abs(predicted - aim), usual[0])
            if atoms > 1:
                lowest = min(lowest, aim - USUAL_DEVIATIONS * deviation)
                highest = max(highest, aim + USUAL_DEVIATIONS * deviation)
        if len(gradient) > atoms * batch.q.shape[1]:
            dueling.back_through(gradient.reshape(len(gradient) // atoms, atoms * size))

        sums = targets, target_squares, rewards, reward_squares, errors
        rate = _follow_means(settings.moments, sums, size)
        if atoms > 1:
            _follow_range(settings.moments, scale * lowest + shift, scale * highest + shift, rate)
        return scale**power * total / size, scale * q_total / size + shift

    return td


@kernel
def _with_bonus(result: Any) -> tuple[float, float]:
    if isinstance(result, tuple):
        return float(result[0]), float(result[1])
    return float(result), 0.0


@kernel
def _extra_gap(q: QValues, share: float) -> float:
    """Advantage learning (Bellemare et al., 2016)."""
    if not share:
        return 0.0
    gap = q.target[argmax(q.target)] - q.target[np.uint64(q.action)]
    return min(share * gap, WIDEST_EXTRA_GAP)


@kernel
def _nearest(values: np.ndarray, value: float) -> int:
    """The action that a rule's value came from."""
    best = 0
    for action in range(1, len(values)):
        best = action if abs(values[action] - value) < abs(values[best] - value) else best
    return best


@kernel
def _follow_means(moments: np.ndarray, sums: tuple[float, ...], size: int) -> float:
    moments[UPDATES] += 1
    rate = max(MOMENTS_RATE, 1 / moments[UPDATES])
    for index, total in enumerate(sums):
        moments[index] += rate * (total / size - moments[index])
    return rate


@kernel
def _follow_range(moments: np.ndarray, lowest: float, highest: float, rate: float) -> None:
    """It widens at once, for what is rare, and narrows slowly."""
    moments[LOWEST] = min(lowest, moments[LOWEST] + rate * (lowest - moments[LOWEST]))
    moments[HIGHEST] = max(highest, moments[HIGHEST] + rate * (highest - moments[HIGHEST]))


@kernel
def _usual_sizes(moments: np.ndarray) -> tuple[float, float, float]:
    """Huber's usual threshold, the mean reward, and how far from it a usual one lies."""
    mean, square = moments[REWARD_MEAN], moments[REWARD_SQUARE]
    spread = USUAL_DEVIATIONS * math.sqrt(max(0.0, square - mean**2))
    # With flags, states have weights of their own, so one's wild errors do the others no harm.
    delta = 0.0 if moments[FLAGS] else ERRORS_IN_DELTA * moments[ERROR_SIZE]
    return delta or math.inf, mean, spread


@kernel
def _auto_delta(usual: tuple[float, float, float], reward: float, discount: float) -> float:
    """Huber's loss plays down what is rare. That must not be a crash, a goal or a large bill."""
    delta, mean, spread = usual
    return delta + max(0.0, abs(reward - mean) - spread) if discount else math.inf
