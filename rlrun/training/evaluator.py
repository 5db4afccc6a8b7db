"""A run's evaluations. Their steps and their episodes follow from its config alone."""

import math
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from rlrun.adapters.adapter import EnvAdapter
from rlrun.agent.agent import Agent
from rlrun.agent.values import Actor
from rlrun.config import horizon
from rlrun.errors import UserError
from rlrun.policies import evaluation
from rlrun.policies.evaluation import Evaluation, Player
from rlrun.policies.policy import Policy
from rlrun.randomness import Use, derive_seed
from rlrun.training.spec import RunSpec

EVALUATIONS = 10
EPISODES, FINAL_EPISODES = (5, 100), (30, 1000)  # The fewest and the most, unless they are given.
FEWEST_IN_A_CONTEST = 10
MOST_FOR_RANDOM_PLAY = 30


class Evaluator:
    def __init__(self, spec: RunSpec, agent: Agent) -> None:
        self._spec, self._config = spec, spec.config
        schedule, env = spec.config.schedule, spec.config.env
        total, every = schedule.total_steps, schedule.eval_every
        self._every = math.ceil(total / EVALUATIONS) if every is None else every or total
        longest = horizon(env.max_episode_steps, schedule.eval_max_steps) / env.action_repeat

        def affordable(steps: int, fewest: int, most: int) -> int:
            return min(max(int(schedule.eval_share * steps / longest), fewest), most)

        self._episodes = schedule.eval_episodes or affordable(self._every, *EPISODES)
        self._final_episodes = (
            schedule.final_eval_episodes
            or schedule.eval_episodes
            or max(self._episodes, affordable(total, *FINAL_EPISODES))
        )
        self._rows = spec.interface.empty_rows(1)
        self._actor = agent.actor(*self._rows), agent.stay_values
        self._thresholds: dict[range, float | None] = {}
        self.check_for_stop: Callable[[], None] = lambda: None
        self.latest_step = 0
        self.history: list[float] = []  # Each evaluation's score on the episodes that all share.

    def next_step(self, step: int) -> int:
        return min(step - step % self._every + self._every, self._config.schedule.total_steps)

    def is_due(self, step: int) -> bool:
        return step != self.latest_step and step % self._every == 0

    def check_for_room(self) -> None:
        """Find out now, not a tenth of the way in, whether a second environment can open."""
        if self._every >= self._config.schedule.total_steps:
            return
        try:
            with evaluation.evaluation_env(
                self._config, self._spec.interface, self._spec.factories.env
            ):
                pass
        except Exception as error:
            raise UserError(
                f"A second copy of {self._config.env.id}, for evaluation, did not open: {error!r}. "
                "With schedule.eval_every=0, only one is ever open."
            ) from error

    def evaluate(self, final: bool) -> tuple[Evaluation, float | None]:
        """And the threshold. Every evaluation starts from the same seeds, to compare better."""
        seeds = self._seeds("evaluation", self._final_episodes if final else self._episodes)
        played = self._play(self._greedy(*self._actor), seeds)
        if seeds not in self._thresholds:
            factory = self._spec.factories.env
            self._thresholds[seeds] = evaluation.threshold(self._config, seeds, factory)
        return played, self._thresholds[seeds]

    def note(self, step: int, played: Evaluation) -> float:
        self.latest_step = step
        self.history.append(fmean(played.scores[: self._episodes]))
        return self.history[-1]

    def contest(self, earlier: Policy) -> float | None:
        """An earlier policy's score, if it clearly beats the present one on fresh episodes."""
        seeds = self._seeds("contest", max(self._final_episodes, FEWEST_IN_A_CONTEST))
        theirs, ours = (
            self._play(self._greedy(*actor), seeds).scores
            for actor in ((earlier.actor(*self._rows), earlier.stay_values), self._actor)
        )
        lead = evaluation.mean_interval(np.subtract(theirs, ours))
        return fmean(theirs) if lead and lead[0] > 0 else None

    def random_play(self, briefly: bool) -> Evaluation:
        seeds = self._seeds(
            "evaluation",
            min(self._final_episodes, EPISODES[0] if briefly else MOST_FOR_RANDOM_PLAY),
        )
        actions = self._spec.interface.actions.count
        return self._play(lambda env: evaluation.random_player(env, actions), seeds)

    def _seeds(self, use: Use, count: int) -> range:
        first = derive_seed(self._config.seed, use)
        return range(first, first + count)

    def _greedy(self, actor: Actor, stay_values: np.ndarray) -> Callable[[EnvAdapter], Player]:
        return lambda env: evaluation.greedy_player(
            env, actor, stay_values, self._config.schedule.eval_epsilon
        )

    def _play(self, make_player: Callable[[EnvAdapter], Player], seeds: range) -> Evaluation:
        config, spec, check = self._config, self._spec, self.check_for_stop
        with evaluation.evaluation_env(
            config, spec.interface, spec.factories.env, rows=self._rows
        ) as env:
            player = make_player(env)

            def play() -> tuple[int, float | None]:
                check()
                return player()

            return evaluation.evaluate(env, play, seeds, config)

    def state(self) -> dict[str, Any]:
        return {"step": self.latest_step, "history": self.history}

    def restore(self, state: dict[str, Any]) -> None:
        self.latest_step, self.history = state["step"], state["history"]
