"""A first look at an environment, in a spare copy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlrun.adapters import masks
from rlrun.adapters.actions import Actions
from rlrun.adapters.adapter import EnvAdapter, Interface
from rlrun.adapters.encoders import ImageEncoder, MixedEncoder
from rlrun.adapters.making import Factory, env_fingerprint, make_gym_env
from rlrun.adapters.spaces import choose_encoder, rendered_encoder
from rlrun.config import Config
from rlrun.errors import StepError, UserError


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
        if legal.any():
            env.step(actions.decode(int(legal.argmax())))
    encoder = encoder or _look_at_a_rendering(config, factory)
    limit, threshold = (
        (registered.max_episode_steps, registered.reward_threshold) if registered else (None, None)
    )
    fingerprint = env_fingerprint(settings, factory)
    return Findings(Interface(encoder, actions, source), limit, threshold, fingerprint)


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
