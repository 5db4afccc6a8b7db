"""A run's evaluations: when they come, and how many episodes its budget affords them.

Counts that the user has not set are cut down so that all of them together play fewer steps than
training does. None of this depends on the clock.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rlrun.adapters.attributes import Attributes, name_of
from rlrun.config import ScheduleConfig
from rlrun.errors import UserError
from rlrun.policies import players
from rlrun.policies.evaluation import Evaluation, mean_interval
from rlrun.policies.policy import Policy
from rlrun.policies.scoring import Scorer
from rlrun.policies.trained import load_opponent
from rlrun.process import StopRequest
from rlrun.randomness import Use, derive_seed
from rlrun.training.loop import TrainingLoop
from rlrun.training.spec import RunSpec

EVALUATIONS = 10
EPISODES, FINAL_EPISODES = (5, 100), (30, 1000)  # The fewest and the most that are wanted.
RANDOM_EPISODES = (3, 30)
HONEST = 10  # The fewest episodes in a final score or a contest, whatever they cost.
# Steps of evaluation for each of training. Those on the way grow no further past the first of
# their two shares, and are left out past the second.
ON_THE_WAY, AT_THE_END, BY_CHANCE, IN_ALL = (0.2, 1 / 3), 0.45, 0.05, 0.85


class Evaluator:
    def __init__(self, spec: RunSpec, loop: TrainingLoop, stop: StopRequest) -> None:
        self._loop, self._config, self._schedule = loop, spec.config, spec.config.schedule
        total, every = self._schedule.total_steps, self._schedule.eval_every
        self._every = math.ceil(total / EVALUATIONS) if every is None else every or total
        opponent = spec.factories.opponent or load_opponent(
            spec.config.env.opponent, spec.interface
        )
        self._scorer, self._interface = Scorer(loop.blueprint, opponent, stop), spec.interface
        self._greedy = self._strategy_of(loop.agent)
        self._spent, self._length = 0, 0.0  # The steps played so far, and the latest mean length.
        self.latest_step = 0
        self.history: list[float] = []

    @property
    def scorer(self) -> Scorer:
        self._scorer.blueprint = self._loop.blueprint  # Its wrappers may have learnt more.
        return self._scorer

    def next_step(self, step: int) -> int:
        return min(step - step % self._every + self._every, self._schedule.total_steps)

    def is_due(self, step: int) -> bool:
        return step != self.latest_step and step % self._every == 0 and self._is_affordable(step)

    def _is_affordable(self, step: int) -> bool:
        if self._schedule.eval_every or self._schedule.eval_episodes:
            return True
        env = self._config.env
        length = max(self._length, self._loop.metrics.latest_length) or self._longest()
        episodes = max(min(env.num_envs, EPISODES[0]), self._interface.players)
        cost = episodes * length * (2 if env.eval_kwargs else 1)
        at_the_end = (HONEST + RANDOM_EPISODES[0]) * length
        left = self._share(IN_ALL) * self._schedule.total_steps - at_the_end
        return self._spent + cost <= min(self._share(ON_THE_WAY[1]) * step, left)

    def check_for_room(self) -> None:
        """Find out now, not a tenth of the way in, whether a second environment can open."""
        if self._every >= self._schedule.total_steps:
            return
        try:
            with self.scorer.driving():
                pass
        except Exception as error:
            raise UserError(
                f"A second copy of {self._config.env.id}, for evaluation, did not open: {error!r}. "
                "With schedule.eval_every=0, only one is ever open."
            ) from error

    def evaluate(self, step: int) -> Evaluation:
        """Every evaluation starts from the same seeds, to compare better."""
        given = self._schedule.eval_episodes
        allowance = self._share(ON_THE_WAY[0]) * step - self._spent
        allowance /= 2 if self._config.env.eval_kwargs else 1
        seeds = self._seeds("evaluation", given or self._wanted(self._every, *EPISODES))
        width = given or min(self._config.env.num_envs, EPISODES[0])
        return self.scorer.play(self._greedy, seeds, allowance, width)

    def evaluate_fully(self, to_confirm: bool = False) -> Evaluation:
        """One that confirms a good score plays episodes that no other has."""
        schedule, config = self._schedule, self._config
        given, total = schedule.final_eval_episodes or schedule.eval_episodes, schedule.total_steps
        wanted = given or self._wanted(total, *FINAL_EPISODES)
        use: Use = "confirmation" if to_confirm else "evaluation"
        seeds = self._seeds(use, wanted, self._loop.step * to_confirm)
        passes = 1 + bool(config.agent.guide) + bool(config.env.eval_kwargs)
        allowance = self._share(AT_THE_END) * total / max(passes, 1.5)
        return self.scorer.play(self._greedy, seeds, allowance, given or HONEST)

    def confirm(self) -> Evaluation | None:
        """A full evaluation, if all of its interval meets the threshold."""
        if self._spent > IN_ALL * self._schedule.total_steps / 2:
            return None
        played = self.evaluate_fully(to_confirm=True)
        lowest = (mean_interval(played.scores) or played.scores)[0]
        if played.threshold is not None and lowest >= played.threshold:
            return played
        self._spent += played.steps
        return None

    def on_training_data(self, played: Evaluation) -> float | None:
        if not self._config.env.eval_kwargs:
            return None
        return self.scorer.play(self._greedy, played.seeds, held_out=False).score

    def of_guide(self, played: Evaluation) -> float | None:
        guide = self._loop.guide
        return self.scorer.play(guide.rule, played.seeds).score if guide else None

    def at_random(self, played: Evaluation) -> Evaluation:
        fewest, most = RANDOM_EPISODES
        seeds = played.seeds[: EPISODES[0] if played.is_solved else most]
        allowance = BY_CHANCE * self._schedule.total_steps
        return self.scorer.play(
            players.at_random(self._interface.actions), seeds, allowance, fewest
        )

    def note(self, step: int, played: Evaluation) -> None:
        self.latest_step, self._length = step, played.steps / len(played.scores)
        self._spent += played.steps * (2 if self._config.env.eval_kwargs else 1)
        self.history.append(played.score)

    def holds_its_own(self, earlier: Policy, played: Evaluation) -> bool:
        """In a game for two, where both may well beat the usual opponent every time."""
        games = self.scorer.play(self._greedy, played.seeds, opponent=earlier)
        self._spent += games.steps
        return games.score >= 0

    def contest(self, earlier: Policy, played: Evaluation) -> bool:
        """Whether an earlier policy clearly beats the present one, on fresh episodes."""
        schedule, seeds = self._schedule, self._seeds("contest", max(len(played.scores), HONEST))
        is_given = schedule.final_eval_episodes or schedule.eval_episodes
        passes = 2 + bool(self._config.agent.guide)
        left = self._share(IN_ALL) * schedule.total_steps - self._spent
        if not is_given and passes * played.steps > left:
            return False
        if self._interface.players == 2:
            lead = np.negative(self.scorer.play(self._greedy, seeds, opponent=earlier).scores)
        else:
            ours, scorer = self.scorer.play(self._greedy, seeds).scores, self.scorer
            scorer.blueprint = replace(scorer.blueprint, interface=earlier.interface)
            lead = np.subtract(scorer.play(self._strategy_of(earlier), seeds).scores, ours)
        return (mean_interval(lead) or lead)[0] > 0

    def notes_on_wrappers(self, trained: Attributes) -> Iterator[str]:
        """Given the numbers in a training copy's wrappers, just after a reset with seed 0."""
        fresh = replace(self._interface, learnt={})
        with self.scorer.driving(held_out=False, interface=fresh) as driver:
            driver.copies[0].reset(0)
            usual = driver.copies[0].numbers_in_wrappers()
        moved = [path for path, value in trained.items() if usual.get(path) != value]
        kept = self._loop.blueprint.interface.learnt
        if names := ", ".join(dict.fromkeys(name_of(path) for path in moved if path in kept)):
            yield f"rlrun keeps {names} with the policy, but cannot freeze them in evaluation."
        if names := ", ".join(dict.fromkeys(name_of(path) for path in moved if path not in kept)):
            yield (
                f"rlrun could not keep {names}, which changed in training and start afresh in "
                "evaluation. It keeps what a gymnasium.ObservationWrapper learns."
            )

    def _strategy_of(self, learner: Any) -> players.Greedy:
        epsilon = self._schedule.eval_epsilon
        return players.Greedy(self._interface, learner.actor, learner.stay_values, epsilon)

    def _share(self, usual: float) -> float:
        """A user who raises `eval_share` raises the limits with it."""
        return usual * max(1, self._schedule.eval_share / ScheduleConfig.eval_share)

    def _longest(self) -> float:
        """In the agent's steps. With no time limit, the longest in training stands in for one."""
        env = self._config.env
        cut = self.scorer.horizon / env.action_repeat
        return cut if env.max_episode_steps else min(cut, self._loop.metrics.longest or cut)

    def _wanted(self, steps: int, fewest: int, most: int) -> int:
        count = min(max(int(self._schedule.eval_share * steps / self._longest()), fewest), most)
        return count + count % self._interface.players

    def _seeds(self, use: Use, count: int, index: int = 0) -> range:
        first = derive_seed(self._config.seed, use, index)
        first -= first % self._interface.players
        return range(first, first + count)

    def state(self) -> dict[str, Any]:
        played = self._spent, self._length
        return {"step": self.latest_step, "history": self.history, "played": played}

    def restore(self, state: dict[str, Any]) -> None:
        self.latest_step, self.history = state["step"], state["history"]
        self._spent, self._length = state["played"]
