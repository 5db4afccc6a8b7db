"""Greedy evaluation: the score, and predicted value beside the value that really followed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from rlrun.adapters.adapter import EnvAdapter
from rlrun.config import Config
from rlrun.errors import StepError

QFunction = Callable[[np.ndarray], np.ndarray]
Summary = dict[str, Any]

NEGLIGIBLE = 0.01  # A cut episode's missing rewards may weigh this much in a state's value.


@dataclass
class Episode:
    score: float = 0.0
    rewards: list[float] = field(default_factory=list)  # As trained on.
    values: list[float] = field(default_factory=list)  # max Q, before each step.
    terminated: bool = False
    capped: bool = False

    def predicted_and_realised(self, gamma: float) -> Iterator[tuple[float, float]]:
        """For each state whose discounted return is known, last state first."""
        returns = accumulate(reversed(self.rewards), lambda later, reward: reward + gamma * later)
        for steps_left, pair in enumerate(zip(reversed(self.values), returns, strict=True), 1):
            if self.terminated or gamma**steps_left < NEGLIGIBLE:
                yield pair


def step_cap(config: Config) -> float:
    """Only an environment with no time limit of its own is cut short."""
    return math.inf if config.env.max_episode_steps else config.schedule.eval_max_steps or math.inf


def capped_note(summary: Summary, config: Config) -> str:
    return (
        f"{summary['capped']} of {summary['episodes']} evaluation episodes were capped at "
        f"schedule.eval_max_steps={step_cap(config)}, as the environment has no time limit."
    )


def play_greedily(env: EnvAdapter, q_values: QFunction, seed: int, cap: float) -> Episode:
    episode, inputs = Episode(), env.frames.inputs[None]
    truncated = False
    env.reset(seed)
    while not (episode.terminated or truncated):
        if len(episode.rewards) >= cap:
            episode.capped = True
            break
        q = q_values(inputs)
        action = int(q.argmax())
        episode.values.append(q.item(action))
        reward, episode.terminated, truncated = env.step(action)
        episode.rewards.append(reward)
    if not all(map(math.isfinite, episode.values)):
        raise StepError("the network's Q-values are not finite. Try a lower agent.lr")
    episode.score = env.episode_return
    return episode


class Tally:
    """Running totals, so that a long evaluation need not keep its episodes."""

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self.scores: list[float] = []
        self.steps = self._capped = self._counted = 0
        self._every_value = self._predicted = self._realised = 0.0

    def add(self, episode: Episode) -> None:
        self.scores.append(episode.score)
        self.steps += len(episode.rewards)
        self._capped += episode.capped
        self._every_value += sum(episode.values)
        for predicted, realised in episode.predicted_and_realised(self._gamma):
            self._predicted += predicted
            self._realised += realised
            self._counted += 1

    def summary(self) -> Summary:
        counted = self._counted
        return {
            "return_mean": float(np.mean(self.scores)),
            "return_std": float(np.std(self.scores)),
            "length_mean": self.steps / len(self.scores),
            "q_predicted": self._predicted / counted if counted else self._every_value / self.steps,
            "q_realised": self._realised / counted if counted else None,
            "episodes": len(self.scores),
            "capped": self._capped,
        }
