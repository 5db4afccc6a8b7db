"""Rewards to train on in place of the environment's own. Scores never use them."""

from collections.abc import Callable
from typing import Any

# (the environment's reward, the observation that came with it, terminated) -> reward
Shaping = Callable[[float, Any, bool], float]


def clip(reward: float, observation: Any, terminated: bool) -> float:
    return max(-1.0, min(1.0, reward))


def cartpole(reward: float, observation: Any, terminated: bool) -> float:
    """From Sidhved Warik's tutorial."""
    return -10.0 if terminated else reward


def mountaincar(reward: float, observation: Any, terminated: bool) -> float:
    """From Sidhved Warik's tutorial."""
    position = float(observation[0])
    if position >= 0.5:
        return 10.0
    return (1 + position) ** 2 if position > -0.4 else 0.0


SHAPINGS: dict[str, Shaping] = {"clip": clip, "cartpole": cartpole, "mountaincar": mountaincar}
