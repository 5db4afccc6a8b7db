"""When a run evaluates, and for how long. Budgets are in steps, so no clock touches a result."""

import math
from typing import Any

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import Encoder
from rlrun.config import Config
from rlrun.policies.evaluation import QFunction, Summary, Tally, play_greedily, step_cap
from rlrun.training.seeds import derive_seed

EVALUATIONS = 20  # The most in a run, when schedule.eval_every is left open.
MOST_EPISODES = 100  # In an evaluation, when schedule.eval_episodes is left open.


class Evaluator:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self._config, self._schedule = config, config.schedule
        self.env = EnvAdapter(config.env, encoder)
        total, every = self._schedule.total_steps, self._schedule.eval_every
        self._every = math.ceil(total / EVALUATIONS) if every is None else every or total
        self._steps_used = self._latest_step = 0
        self.score = math.nan

    def next_step(self, step: int) -> int:
        """The next step at which an evaluation may be due."""
        return min(step - step % self._every + self._every, self._schedule.total_steps)

    def is_due(self, step: int, training_episodes: int, final: bool) -> bool:
        if step == self._latest_step or not (final or step % self._every == 0):
            return False
        if final or self._schedule.eval_every is not None:
            return True
        longest = self._config.env.max_episode_steps or step_cap(self._config)
        one_episode = min(longest, step / max(training_episodes, 1))
        return self._steps_used + one_episode <= self._schedule.eval_share * step

    def evaluate(self, q_values: QFunction, step: int, final: bool) -> Summary:
        """Every evaluation in a run starts from the same seeds, so that they compare better."""
        episodes = self._schedule.eval_episodes
        budget = self._schedule.eval_share * (step if final else self._every) / 2
        first_seed = derive_seed(self._config.seed, "evaluation")
        tally = Tally(self._config.agent.gamma)
        for index in range(episodes or MOST_EPISODES):
            tally.add(play_greedily(self.env, q_values, first_seed + index, step_cap(self._config)))
            if episodes is None and tally.steps >= budget:
                break
        summary = tally.summary()
        self._steps_used += tally.steps
        self._latest_step, self.score = step, summary["return_mean"]
        return summary

    def state(self) -> dict[str, Any]:
        return {"steps_used": self._steps_used, "step": self._latest_step, "score": self.score}

    def restore(self, state: dict[str, Any]) -> None:
        self._steps_used, self._latest_step = state["steps_used"], state["step"]
        self.score = state["score"]
