"""Epsilon-greedy exploration. An exploring action is random and may be held, or seeks novelty.

A cautious episode seldom takes one that looks much worse than the best.
"""

import math
import random
from itertools import accumulate
from typing import Any

import numpy as np

from rlrun.agent.novelty import Novelty
from rlrun.config import AgentConfig

LONGEST_HOLD, SEARCHING_HOLD = 100, 15
DARING = 0.3  # Of the usual gap. Caution keeps an action this much worse with chance 1 / e.
GAP_RATE = 1e-3
CYCLE = 769  # Steps in which each way of exploring has its turn. Prime, unlike episodes' lengths.


def random_action(generator: Any, actions: int, mask: np.ndarray) -> int:
    if not mask.size:
        return generator.randrange(actions)
    legal = mask.nonzero()[0]
    return legal.item(generator.randrange(len(legal)))


def chances_to_stop(hold: int | str) -> list[float]:
    """For a random action that has lasted 1, 2, ... steps. The last holds from there on."""
    if isinstance(hold, int):
        return [1 / hold]
    # P(n) is proportional to 1 / n ** 2 (Dabney et al., 2021).
    weights = [n**-2 for n in range(LONGEST_HOLD, 0, -1)]
    return [weight / rest for weight, rest in zip(weights, accumulate(weights), strict=True)][::-1]


class Explorer:
    def __init__(
        self, config: AgentConfig, actions: int, inputs: np.ndarray, masks: np.ndarray, seed: int
    ) -> None:
        self._actions, self._masks = actions, list(masks)
        self._stop = chances_to_stop(config.exploration_hold)
        self._random = random.Random(seed)
        self._held: list[int | None] = [None] * len(masks)
        self._ages = [0] * len(masks)
        self._cautious_share, self.cautious = config.cautious_share, [False] * len(masks)
        self._usual_gap = 0.0
        self._only_reward: float | None = None  # NaN once anything else has happened.
        self._novel_steps, self._novel_from = CYCLE * config.novelty_share, config.novelty_from
        self.novelty = Novelty(actions, inputs, masks, seed) if config.novelty_share else None

    def begin(self, env: int) -> None:
        if self._cautious_share:
            self.cautious[env] = self._random.random() < self._cautious_share
        if self.novelty:
            self.novelty.arrive(env)

    def observe(self, env: int, reward: float, terminated: bool, stayed: bool) -> None:
        is_same = self._only_reward in (None, reward) and not terminated
        self._only_reward = reward if is_same else math.nan
        if stayed and self.cautious[env]:
            self._held[env] = None

    def choose(
        self, greedy: list[int], q: np.ndarray | None, epsilon: float, step: int
    ) -> list[int]:
        """With no Q-values, it knows no caution."""
        actions = self._propose(greedy, epsilon, step)
        if q is None or actions == greedy:
            return actions
        for row, (action, best) in enumerate(zip(actions, greedy, strict=True)):
            if action != best and not self._dares(row, q.item(row, best) - q.item(row, action)):
                actions[row] = best
        return actions

    def _dares(self, row: int, gap: float) -> bool:
        """Where a wrong move ends the game, only a cautious episode ever sees the late game."""
        self._usual_gap += GAP_RATE * (gap - self._usual_gap) if self._usual_gap else gap
        if not self.cautious[row]:
            return True
        return gap <= self._random.expovariate(1) * DARING * self._usual_gap

    def _propose(self, greedy: list[int], epsilon: float, step: int) -> list[int]:
        actions, chance = greedy.copy(), self._random.random
        is_novel_turn = step // len(actions) % CYCLE < self._novel_steps
        if self.novelty and is_novel_turn and step >= self._novel_from:
            for row in range(len(actions)):
                if chance() < epsilon:
                    actions[row] = self.novelty.best.item(row)
            return actions
        # If nothing has happened nearby, long pushes are the quickest way to somewhere else.
        is_searching = is_novel_turn and not math.isnan(self._only_reward or 0)
        for row, held in enumerate(self._held):
            age, mask = self._ages[row], self._masks[row]
            stop = 1 / SEARCHING_HOLD if is_searching else self._stop[age]
            if held is None or chance() < stop or (mask.size and not mask[held]):
                explores = chance() < epsilon
                held = random_action(self._random, self._actions, mask) if explores else None
                self._held[row], self._ages[row] = held, 0
            else:
                self._ages[row] = min(age + 1, len(self._stop) - 1)
            if held is not None:
                actions[row] = held
        return actions

    def state(self) -> dict[str, Any]:
        return {
            "held": self._held,
            "ages": self._ages,
            "cautious": self.cautious,
            "usual_gap": self._usual_gap,
            "only_reward": self._only_reward,
            "random": self._random.getstate(),
            "novelty": self.novelty and self.novelty.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        checked = range(self._actions).index  # These come from a file, and will reach a kernel.
        self._held = [None if held is None else checked(held) for held in state["held"]]
        self._ages, self.cautious = state["ages"], state["cautious"]
        self._usual_gap, self._only_reward = state["usual_gap"], state["only_reward"]
        self._random.setstate(state["random"])
        if self.novelty:
            self.novelty.restore(state["novelty"])
