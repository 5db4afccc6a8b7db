"""A user's rule, which shows the agent the way in some of its early episodes."""

import random
from collections import deque
from statistics import fmean
from typing import Any

from rlrun.policies.players import Rule

FIRST_SHARE = 0.8  # Of episodes. It falls to zero.
LASTS = 0.6  # Of the run.
SAY = 0.8  # The share of a guided episode's steps that the rule chooses.
COMPARED = (3, 20)  # The fewest and the most of the latest episodes of each kind.
WHEN_BEHIND = 0.1  # Of its share is left to a rule that does no better than the agent.


class Guide:
    def __init__(self, rule: Rule, copies: int, total_steps: int, seed: int) -> None:
        self.rule, self._steps, self._random = rule, LASTS * total_steps, random.Random(seed)
        self.guided = [False] * copies
        self._returns = [deque[float](maxlen=COMPARED[1]) for _ in (False, True)]

    def begin(self, turn: int, step: int) -> None:
        alone, guided = self._returns
        is_behind = min(len(alone), len(guided)) >= COMPARED[0] and fmean(guided) <= fmean(alone)
        share = FIRST_SHARE * (1 - step / self._steps) * (WHEN_BEHIND if is_behind else 1)
        self.guided[turn] = self._random.random() < share

    def end(self, turn: int, score: float) -> None:
        self._returns[self.guided[turn]].append(score)

    def overrule(self, copies: list[Any], actions: list[int], greedy: list[int]) -> None:
        """Its actions count as greedy, so that they cut no returns."""
        for turn, copy in enumerate(copies):
            if self.guided[turn] and self._random.random() < SAY:
                actions[turn] = greedy[turn] = self.rule.action(copy)

    def state(self) -> dict[str, Any]:
        returns = list(map(list, self._returns))
        return {"guided": self.guided, "returns": returns, "random": self._random.getstate()}

    def restore(self, state: dict[str, Any]) -> None:
        self.guided = state["guided"]
        self._returns = [deque(returns, COMPARED[1]) for returns in state["returns"]]
        self._random.setstate(state["random"])
