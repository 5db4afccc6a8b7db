"""A first look at an environment, in spare copies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import gymnasium

from rlrun.adapters import masks, survey, thresholds
from rlrun.adapters.actions import Actions
from rlrun.adapters.attributes import Attributes, layers, tag_of
from rlrun.adapters.boards import board_encoder
from rlrun.adapters.encoders import Encoder, MixedEncoder, VectorEncoder
from rlrun.adapters.fingerprints import code_fingerprint, digest
from rlrun.adapters.interface import Interface
from rlrun.adapters.making import Factory, OwnReward, env_fingerprint, make_gym_env
from rlrun.adapters.spaces import choose_encoder, rendered_encoder
from rlrun.adapters.survey import Habits
from rlrun.adapters.two_players import TwoPlayers
from rlrun.config import Config
from rlrun.errors import StepError, UserError
from rlrun.randomness import globals_put_back, seed_globals

BOARD_STEPS = (30, 300)  # The fewest and the most. Between them, a twentieth of the run.
PICTURES_REMEMBERED = 2  # Features of a whole picture would miss small movements.


class Findings(NamedTuple):
    interface: Interface
    habits: Habits
    max_episode_steps: int | None
    reward_threshold: float | None  # If it is the task that was registered.
    fingerprint: str | None
    scoring_share: float  # Of random steps on a board, those with other than the usual reward.


def look_at(config: Config, factory: Factory | None) -> Findings:
    """A few steps, which also show any breach of Gymnasium's API."""
    try:
        with globals_put_back():
            return _look_at(config, factory)
    except StepError as error:
        raise UserError(f"env.id={config.env.id}: {error}.") from None


def _look_at(config: Config, factory: Factory | None) -> Findings:
    settings, is_scripted = config.env, str(config.env.id).startswith("__main__:") and factory
    fingerprint = None if is_scripted else env_fingerprint(settings, factory)

    def make(render: bool = False) -> gymnasium.Env:
        seed_globals(0)
        return make_gym_env(settings, factory, render, checked=True)

    with make() as env:
        actions, built = Actions.of(env.action_space, settings.id), _before_wrappers(env)
        plain = _plain_encoder(config, env.observation_space)
        play = partial(
            survey.play_trial, actions=actions, heeds_masks=settings.action_mask == "auto"
        )
        trial = play(env, steps=survey.TRIAL_STEPS if is_scripted else None)
        board, rewards = _look_for_a_board(env, config, actions, trial.mask_source)
    encoder = board or plain or _look_at_a_rendering(config, make)
    if config.agent.memory and not (settings.frame_stack or isinstance(encoder, VectorEncoder)):
        encoder = replace(encoder, stack=PICTURES_REMEMBERED)

    is_stock = not (factory or fingerprint or settings.wrappers or settings.kwargs)
    drawn, again = dict[Any, Any](), trial
    if not (is_stock or settings.atari):
        drawn, again = survey.drawn_once(make, trial, partial(play, steps=len(trial.shown)))
    unrepeatable = {path for path, value in trial.last.items() if again.last.get(path) != value}
    constants = {path: v for path, v in trial.constants().items() if path not in unrepeatable}
    if is_scripted:
        shown = trial.shown if trial.shown == again.shown and not drawn else []
        fingerprint = _script_fingerprint(built, constants, drawn, shown)

    players = 2 if isinstance(env.unwrapped, TwoPlayers) else 1
    interface = Interface(
        encoder, actions, trial.mask_source, config.agent.memory, players, trial.uses_globals, drawn
    )
    limit, registered = thresholds.time_limit(built), thresholds.registration(built)
    is_same_task = (
        registered
        and limit == registered.max_episode_steps
        and not any(isinstance(layer, gymnasium.RewardWrapper) for layer in layers(built))
        and not drawn
        and (is_stock or thresholds.has_same_rules(registered, constants))
    )
    threshold = registered.reward_threshold if is_same_task else None
    scoring_share = 1 - max(Counter(rewards).values()) / len(rewards) if rewards else 0
    habits = trial.habits._replace(unrepeatable=frozenset(unrepeatable))
    return Findings(interface, habits, limit, threshold, fingerprint, scoring_share)


def _before_wrappers(env: gymnasium.Env) -> gymnasium.Env:
    """Without those of `env.wrappers`."""
    return next((layer for layer in layers(env) if isinstance(layer, OwnReward)), env)


def _plain_encoder(config: Config, space: gymnasium.Space) -> Encoder | None:
    encoder = choose_encoder(config.env, space, config.network.kind)
    if isinstance(encoder, MixedEncoder) and config.network.module:  # It takes one array.
        return choose_encoder(config.env, space, "mlp")
    return encoder


def _look_at_a_rendering(config: Config, make: Callable[..., gymnasium.Env]) -> Encoder:
    with make(render=True) as env:
        env.reset(seed=0)
        frame = env.render()
    return rendered_encoder(config.env, frame)


def _script_fingerprint(
    env: gymnasium.Env, constants: Attributes, drawn: Attributes, shown: list[bytes]
) -> str:
    """A factory may read a seed or close over data, so go by what it builds."""
    kinds = [type(getattr(layer, "game", layer)) for layer in layers(env)]
    held = [
        (path, value)
        for path, value in constants.items()
        if not (path in drawn or tag_of(value) == "generator")
        and not re.search("seed|random", repr(path[2:]), re.IGNORECASE)
    ]
    return digest([code_fingerprint([], kinds), *held, *shown])


def board_steps(config: Config) -> int:
    return min(max(BOARD_STEPS[0], config.schedule.total_steps // 20), BOARD_STEPS[1])


def _look_for_a_board(
    env: gymnasium.Env, config: Config, actions: Actions, source: masks.Source | None
) -> tuple[Encoder | None, list[str]]:
    """And the rewards that were seen on the way."""
    rewards: list[str] = []
    settings, network, space = config.env, config.network, env.observation_space
    is_read_otherwise = (
        network.kind in ("mlp", "linear")
        or network.module
        or settings.frame_size
        or settings.input_scale
    )
    if not settings.board or (settings.board == "auto" and is_read_otherwise):
        return None, rewards

    def observations() -> Iterator[Any]:
        start = env.reset(seed=0)
        yield start[0]
        steps = survey.random_steps(env, actions, source, start)
        for observation, reward in islice(steps, board_steps(config)):
            rewards.append(str(reward))
            yield observation

    board = board_encoder(space, observations(), settings.frame_stack or 1, settings.board is True)
    if not board and settings.board is True:
        raise UserError(
            f"env.board=true needs a grid, 3x3 or more, of a few small whole numbers. "
            f"The observation of {settings.id} has none."
        )
    return board, rewards
