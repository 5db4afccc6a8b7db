"""Rewards to train on in place of the environment's own. Scores never use them."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Step(NamedTuple):
    before: Any  # The observations on either side of it.
    after: Any
    reward: float
    terminated: bool
    gamma: float


def clip(step: Step) -> float:
    return max(-1.0, min(1.0, step.reward))


def cartpole(step: Step) -> float:
    """From Sidhved Warik's tutorial."""
    return -10.0 if step.terminated else step.reward


def _height_bonus(observation: Any) -> float:
    position = float(observation[0])
    return (1 + position) ** 2 if position > -0.4 else 0.0


def mountaincar(step: Step) -> float:
    """From Sidhved Warik's tutorial. It pays for lingering below the flag."""
    return 10.0 if step.after[0] >= 0.5 else _height_bonus(step.after)


def mountaincar_potential(step: Step) -> float:
    """That bonus as a difference of potentials, which keeps the best policy (Ng et al., 1999)."""
    later = 0.0 if step.terminated else _height_bonus(step.after)
    return step.reward + step.gamma * later - _height_bonus(step.before)


SHAPINGS: dict[str, Callable[[Step], float]] = {
    shaping.__name__: shaping for shaping in (clip, cartpole, mountaincar, mountaincar_potential)
}
