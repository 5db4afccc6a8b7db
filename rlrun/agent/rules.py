"""Target rules and losses, each for one transition. To add one, write it here.

`agent.algorithm` and `agent.loss` choose them by name. Numba compiles them, so they may use
arithmetic, loops and most of NumPy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlrun.compiling import kernel
from rlrun.errors import UserError


class QValues(NamedTuple):
    """Each action's normalised value by each network, in a transition's first and last state.

    An illegal action's is minus infinity.
    """

    online: np.ndarray
    target: np.ndarray
    next_online: np.ndarray
    next_target: np.ndarray
    action: int  # The one that was taken.


PASSES = QValues._fields[:4]

Rule = Callable[[QValues], float | tuple[float, float]]
Loss = Callable[[float, float], tuple[float, float]]

TARGET_RULES: dict[str, tuple[Rule, tuple[str, ...]]] = {}
LOSSES: dict[str, Loss] = {}


def target_rule(*needs: str) -> Callable[[Rule], Rule]:
    """A rule gives the next state's value, and may give a bonus to add to the reward after it.

    Each array of `QValues` that it needs costs a pass.
    """
    if unknown := set(needs) - set(QValues._fields):
        raise UserError(f"A target rule can need {', '.join(PASSES)}, but not {unknown.pop()}.")

    def register(rule: Rule) -> Rule:
        TARGET_RULES[rule.__name__] = kernel(rule), needs
        return rule

    return register


def loss(function: Loss) -> Loss:
    """A loss gives its value and its slope, from a TD error and `agent.huber_delta`."""
    LOSSES[function.__name__] = kernel(function)
    return function


@kernel
def argmax(values: np.ndarray) -> int:
    """Quicker than NumPy's on a few values, as it does not look for NaN."""
    best = 0
    for action in range(1, len(values)):
        best = action if values[action] > values[best] else best
    return best


@target_rule("next_target")
def dqn(q: QValues) -> float:
    return q.next_target[argmax(q.next_target)]


@target_rule("next_online", "next_target")
def ddqn(q: QValues) -> float:
    return q.next_target[argmax(q.next_online)]


@loss
def mse(error: float, delta: float) -> tuple[float, float]:
    return error * error / 2, error


@loss
def huber(error: float, delta: float) -> tuple[float, float]:
    slope = max(-delta, min(delta, error))
    return slope * (error - slope / 2), slope
