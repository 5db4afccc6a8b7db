"""Playing episodes for a score, with predicted value beside the value that really followed."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate
from statistics import fmean
from typing import Any

import numpy as np
from gymnasium import Env
from scipy.special import stdtrit

from rlrun.adapters.adapter import EnvAdapter, Interface
from rlrun.adapters.making import Factory, make_gym_env
from rlrun.agent.exploration import random_action
from rlrun.agent.stalls import StallGuard
from rlrun.agent.values import Actor
from rlrun.config import Config, EnvConfig, horizon
from rlrun.errors import StepError, UserError
from rlrun.randomness import derive_seed, globals_put_back, seed_globals

# The action for its environment's present state, and the value that it predicts there, if any.
Player = Callable[[], tuple[int, float | None]]

NEGLIGIBLE = 0.01  # A cut episode's missing rewards may weigh this much in a state's value.
REFERENCE_MARGIN = 0.05


def open_env(
    config: Config,
    interface: Interface,
    factory: Factory | None,
    rows: tuple[np.ndarray, np.ndarray] | None = None,
    render: bool = False,
) -> EnvAdapter:
    env = _seeded_env(config.seed, config.env, factory, render or interface.encoder.rendered)
    return EnvAdapter(env, config, interface, rows)


def _seeded_env(seed: int, config: EnvConfig, factory: Factory | None, render: bool = False) -> Env:
    """Every copy in a run is built from the same global seed, and so is the same environment."""
    seed_globals(derive_seed(seed, "globals"))
    return make_gym_env(config, factory, render)


@contextmanager
def evaluation_env(
    config: Config, interface: Interface, factory: Factory | None = None, **options: Any
) -> Iterator[EnvAdapter]:
    """A fresh copy, cut at the horizon, that leaves no trace on the global generators."""
    limit = horizon(config.env.max_episode_steps, config.schedule.eval_max_steps)
    config = replace(config, env=replace(config.env, max_episode_steps=limit))
    with globals_put_back(), closing(open_env(config, interface, factory, **options)) as env:
        yield env


def greedy_player(env: EnvAdapter, actor: Actor, stay_values: np.ndarray, epsilon: float) -> Player:
    run, q, greedy = actor
    guard = StallGuard(env.frames.inputs, stay_values) if stay_values.min() < math.inf else None

    def play() -> tuple[int, float]:
        run()
        action = greedy.item()
        if guard:
            if not env.length:
                guard.reset()
            action = guard.choose(action, q[0])
        if epsilon and random.random() < epsilon:
            return random_action(random, q.size, env.mask), q.item(action)
        return action, q.item(action)

    return play


def random_player(env: EnvAdapter, actions: int) -> Player:
    chance = random.Random(0)  # Its own, so that the environment's draws are the policy's too.
    return lambda: (random_action(chance, actions, env.mask), None)


@dataclass
class Episode:
    score: float = 0.0
    rewards: list[float] = field(default_factory=list)  # As trained on.
    values: list[float] = field(default_factory=list)  # max Q, before each step.
    terminated: bool = False
    capped: bool = False
    info: dict[str, float] = field(default_factory=dict)

    def predicted_and_realised(self, gamma: float) -> Iterator[tuple[float, float]]:
        """For each state whose discounted return is known, last state first."""
        returns = accumulate(reversed(self.rewards), lambda later, reward: reward + gamma * later)
        for steps_left, pair in enumerate(zip(reversed(self.values), returns, strict=False), 1):
            if self.terminated or gamma**steps_left < NEGLIGIBLE:
                yield pair


def play_episode(env: EnvAdapter, player: Player, seed: int) -> Episode:
    episode, over = Episode(), False
    seed_globals(seed)
    env.reset(seed)
    while not over:
        action, value = player()
        if value is not None:
            episode.values.append(value)
        reward, episode.terminated, over = env.step(action)
        episode.rewards.append(reward)
    if not all(map(math.isfinite, episode.values)):
        raise StepError("the network's Q-values are not finite. Try a lower agent.lr")
    episode.score, episode.info = env.episode_return, env.logged_info()
    return episode


class Evaluation:
    """Running totals, so that a long evaluation need not keep its episodes."""

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self.scores: list[float] = []
        self._info: dict[str, list[float]] = defaultdict(list)
        self._steps = self._capped = self._counted = self._valued = 0
        self._every_value = self._predicted = self._realised = 0.0

    def add(self, episode: Episode) -> None:
        self.scores.append(episode.score)
        self._steps += len(episode.rewards)
        self._capped += episode.capped
        self._every_value += sum(episode.values)
        self._valued += len(episode.values)
        for name, value in episode.info.items():
            self._info[name].append(value)
        for predicted, realised in episode.predicted_and_realised(self._gamma):
            self._predicted += predicted
            self._realised += realised
            self._counted += 1

    def summary(self) -> dict[str, Any]:
        counted = self._counted
        everywhere = self._every_value / self._valued if self._valued else None
        return {
            "return_mean": float(np.mean(self.scores)),
            "return_std": float(np.std(self.scores)),
            "length_mean": self._steps / len(self.scores),
            "q_predicted": self._predicted / counted if counted else everywhere,
            "q_realised": self._realised / counted if counted else None,
            "episodes": len(self.scores),
            "capped": self._capped,
        } | {name: fmean(values) for name, values in self._info.items()}


def evaluate(env: EnvAdapter, player: Player, seeds: range, config: Config) -> Evaluation:
    evaluation, own_limit = Evaluation(config.agent.gamma), config.env.max_episode_steps
    limit = horizon(own_limit, config.schedule.eval_max_steps)
    for seed in seeds:
        episode = play_episode(env, player, seed)
        reached = len(episode.rewards) * config.env.action_repeat >= limit
        episode.capped = reached and limit != own_limit and not episode.terminated
        evaluation.add(episode)
    return evaluation


def mean_interval(scores: Sequence[float] | np.ndarray) -> tuple[float, float] | None:
    """Student's 95% interval, which takes two episodes."""
    if len(scores) < 2:
        return None
    margin = stdtrit(len(scores) - 1, 0.975) * np.std(scores, ddof=1) / math.sqrt(len(scores))
    return float(np.mean(scores) - margin), float(np.mean(scores) + margin)


def threshold(config: Config, seeds: range, factory: Factory | None = None) -> float | None:
    """What counts as solved on these episodes."""
    if not isinstance(config.env.solved_return, str):
        return config.env.solved_return
    limit, total = horizon(config.env.max_episode_steps, config.schedule.eval_max_steps), 0.0
    bare = replace(config.env, wrappers=[], max_episode_steps=limit)
    with globals_put_back(), _seeded_env(config.seed, bare, factory) as env:
        if not (rule := getattr(env.unwrapped, "reference_action", None)):
            raise UserError(
                f"env.solved_return=reference needs {config.env.id} to have a reference_action()."
            )
        for seed in seeds:
            seed_globals(seed)
            env.reset(seed=seed)
            over = False
            while not over:
                _, reward, terminated, truncated, _ = env.step(rule())
                total, over = total + float(reward), terminated or truncated
    return (total - REFERENCE_MARGIN * abs(total)) / len(seeds)


def capped_note(summary: dict[str, Any], config: Config) -> str:
    limit = horizon(config.env.max_episode_steps, config.schedule.eval_max_steps)
    return (
        f"{summary['capped']} of {summary['episodes']} evaluation episodes had not ended after "
        f"{limit:,} steps, and were capped there. schedule.eval_max_steps sets that limit."
    )
