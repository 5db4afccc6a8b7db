"""A first look at an environment, in a spare copy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlrun.adapters import masks
from rlrun.adapters.actions import Actions
from rlrun.adapters.adapter import EnvAdapter, Interface
from rlrun.adapters.boards import board_encoder
from rlrun.adapters.encoders import Encoder, ImageEncoder, MixedEncoder
from rlrun.adapters.making import Factory, env_fingerprint, make_gym_env
from rlrun.adapters.spaces import choose_encoder, parts, rendered_encoder, vector_encoder
from rlrun.config import Config
from rlrun.errors import StepError, UserError

BOARD_STEPS = 300


class Findings(NamedTuple):
    interface: Interface
    max_episode_steps: int | None
    reward_threshold: float | None
    fingerprint: str | None


def look_at(config: Config, factory: Factory | None) -> Findings:
    """One reset and one step, which also shows any breach of Gymnasium's API."""
    settings = config.env
    with make_gym_env(settings, factory, checked=True) as env:
        actions, registered = Actions.of(env.action_space, settings.id), env.spec
        encoder = choose_encoder(settings, env.observation_space, config.network.kind)
        if isinstance(encoder, MixedEncoder) and config.network.module:  # It takes one array.
            encoder = choose_encoder(settings, env.observation_space, "mlp")
        observation, info = env.reset(seed=0)
        source = (
            masks.find_source(env, observation, info) if settings.action_mask == "auto" else None
        )
        legal = np.ones(actions.count, bool)
        if source:
            try:
                actions.write_mask(masks.reader(env, source)(observation, info), legal)
            except StepError as error:
                raise UserError(f"env.id={settings.id}: {error}.") from None
        env.step(actions.decode(int(legal.argmax())))
        encoder = _look_for_a_board(env, config, actions, source) or encoder
    encoder = encoder or _look_at_a_rendering(config, factory)
    limit, threshold = (
        (registered.max_episode_steps, registered.reward_threshold) if registered else (None, None)
    )
    fingerprint = env_fingerprint(settings, factory)
    return Findings(Interface(encoder, actions, source), limit, threshold, fingerprint)


def _look_for_a_board(
    env: gymnasium.Env, config: Config, actions: Actions, source: masks.Source | None
) -> Encoder | None:
    settings, network, space = config.env, config.network, env.observation_space
    is_read_otherwise = (
        network.kind in ("mlp", "linear")
        or network.module
        or settings.frame_size
        or settings.input_scale
    )
    if not settings.board or (settings.board == "auto" and is_read_otherwise):
        return None

    def observations() -> Iterator[Any]:
        numbers = Interface(vector_encoder(list(parts(space)), 1), actions, source)
        yield from random_observations(env, config, numbers, BOARD_STEPS)

    board = board_encoder(space, observations(), settings.frame_stack or 1, settings.board is True)
    if not board and settings.board is True:
        raise UserError(
            f"env.board=true needs a grid, 3x3 or more, of a few small whole numbers. "
            f"The observation of {settings.id} has none."
        )
    return board


def _look_at_a_rendering(config: Config, factory: Factory | None) -> ImageEncoder:
    with make_gym_env(config.env, factory, render=True) as env:
        env.reset(seed=0)
        frame: Any = env.render()
    return rendered_encoder(config.env, frame)


def random_observations(
    env: gymnasium.Env, config: Config, interface: Interface, steps: int
) -> Iterator[Any]:
    """From random legal play, the same for every seed, up to any fault that training will name."""
    adapter = EnvAdapter(env, config, interface)
    choices = gymnasium.spaces.Discrete(interface.actions.count, seed=0)
    try:
        adapter.reset(seed=0)
        yield adapter.observation
        for _ in range(steps):
            mask = adapter.mask.astype(np.int8) if adapter.mask.size else None
            over = adapter.step(int(choices.sample(mask)))[2]
            yield adapter.observation
            if over:
                adapter.reset()
                yield adapter.observation
    except StepError:
        return
