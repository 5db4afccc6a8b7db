"""Scoring a strategy in fresh copies of an environment, against its opponent and its threshold."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from rlrun.config import horizon
from rlrun.driver.copies import Blueprint
from rlrun.driver.driver import Driver
from rlrun.errors import UserError
from rlrun.policies import players
from rlrun.policies.episodes import play_episodes
from rlrun.policies.evaluation import Evaluation
from rlrun.policies.players import Strategy
from rlrun.policies.policy import Policy
from rlrun.process import StopRequest
from rlrun.randomness import globals_put_back, seed_globals

REFERENCE_MARGIN = 0.05
OPENING_SHARE, LONGEST_OPENING = 0.25, 8  # Of a random game's moves.

Opponent = Policy | Callable[..., Any] | None  # None plays at random.


class Scorer:
    def __init__(
        self, blueprint: Blueprint, opponent: Opponent = None, stop: StopRequest | None = None
    ) -> None:
        """The blueprint is that of training."""
        self.blueprint, self.opponent, self._stop = blueprint, opponent, stop or StopRequest()
        config = blueprint.config
        self.horizon = horizon(config.env.max_episode_steps, config.schedule.eval_max_steps)
        self._reference_scores: dict[int, float] = {}
        self._opening = 0

    @contextmanager
    def driving(self, copies: int = 1, held_out: bool = True, **changes: Any) -> Iterator[Driver]:
        """Fresh copies, which leave no trace on the global generators."""
        blueprint = replace(self.blueprint.for_evaluation(held_out), **changes)
        rows = blueprint.interface.empty_rows(copies)
        with globals_put_back(), closing(Driver(blueprint, rows, self._stop)) as driver:
            yield driver

    def play(
        self,
        strategy: Strategy,
        seeds: range,
        allowance: float = math.inf,
        fewest: int = 1,
        held_out: bool = True,
        opponent: Opponent = None,
    ) -> Evaluation:
        """After the `fewest` episodes, it plays only as many as fit in `allowance` steps."""
        config, seats = self.blueprint.config, self.blueprint.interface.players
        is_capped = self.horizon != config.env.max_episode_steps
        cap = self.horizon / config.env.action_repeat if is_capped else math.inf
        played, is_as_registered = Evaluation(config.agent.gamma, seats, cap), True
        strategy, width = self.seated(strategy, opponent), min(config.env.num_envs, len(seeds))
        with self.driving(width, held_out) as driver:
            while wave := seeds[len(played.scores) :][:width]:
                for episodes in play_episodes(driver, strategy, wave):  # noqa: B007
                    self._stop.check()
                for episode in episodes:
                    played.add(episode)
                is_as_registered &= all(driver.call("is_as_registered", [()] * len(wave)))
                count = len(played.scores)
                fitting = int(min(len(seeds), max(fewest, count * allowance / played.steps)))
                wanted = max(fitting, count)
                width = min(len(driver.copies), wanted + wanted % seats - count)
        played.seeds = seeds[: len(played.scores)]
        played.threshold = self._threshold(played.seeds) if is_as_registered else None
        return played

    def seated(self, strategy: Strategy, opponent: Opponent = None) -> Strategy:
        """In a game for two, against this opponent or else the run's."""
        interface, opponent = self.blueprint.interface, opponent or self.opponent
        actions = interface.actions
        if interface.players == 1:
            return strategy
        if not isinstance(opponent, Policy):
            rule = opponent and players.Rule(opponent, actions)
            return players.match(strategy, rule or players.at_random(actions, "opponent"), actions)
        if not self._opening:  # Two greedy players would repeat one game.
            by_chance = Scorer(self.blueprint).play(players.at_random(actions), range(10))
            moves = round(OPENING_SHARE * by_chance.steps / len(by_chance.scores))
            self._opening = min(max(moves, 1), LONGEST_OPENING)
        theirs = players.Rule(lambda seen, mask: opponent.act(seen, mask), actions)
        return players.match(strategy, theirs, actions, self._opening)

    def _threshold(self, seeds: range) -> float | None:
        """What counts as solved on these episodes."""
        solved = self.blueprint.config.env.solved_return
        if not isinstance(solved, str):
            return solved
        if unplayed := [seed for seed in seeds if seed not in self._reference_scores]:
            self._reference_scores |= dict(self._play_reference(unplayed))
        total = sum(self._reference_scores[seed] for seed in seeds)
        return (total - REFERENCE_MARGIN * abs(total)) / len(seeds)

    def _play_reference(self, seeds: list[int]) -> Iterator[tuple[int, float]]:
        """In the bare environment, where it needs no wrappers, frames or repeated actions."""
        usual = self.blueprint.for_evaluation()
        config = replace(usual.config, env=replace(usual.config.env, wrappers=[]))
        with globals_put_back(), replace(usual, config=config).build() as env:
            if not (rule := getattr(env.unwrapped, "reference_action", None)):
                raise UserError(
                    f"env.solved_return=reference needs {config.env.id} to have a "
                    "reference_action()."
                )
            for seed in seeds:
                seed_globals(seed)
                env.reset(seed=seed)
                total, over = 0.0, False
                while not over:
                    _, reward, terminated, truncated, _ = env.step(rule())
                    total, over = total + float(reward), terminated or truncated
                yield seed, total
