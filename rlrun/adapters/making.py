"""Building the Gymnasium environment that a config names."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import TimeLimit

import rlrun.envs  # noqa: F401  Registers the built-in environments.
from rlrun.adapters.checking import Checked, not_an_env
from rlrun.adapters.fingerprints import code_fingerprint
from rlrun.adapters.importing import (
    check_arguments,
    find_named,
    import_named_module,
    load_class,
    signature_of,
)
from rlrun.adapters.two_players import TwoPlayers, game_classes
from rlrun.config import EnvConfig
from rlrun.errors import NoFrames, UserError, require_extra, suggest

Factory = Callable[..., gymnasium.Env]


class OwnReward(gymnasium.Wrapper):
    """Goes beneath the user's wrappers, since scores are in the environment's own reward."""

    total: float | None = 0.0  # None if that is no single number until a wrapper makes it one.

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        if self.total is not None:
            reward = np.asarray(result[1])
            self.total = self.total + float(reward.item()) if reward.size == 1 else None
        return result


def make_gym_env(
    config: EnvConfig,
    factory: Factory | None = None,
    render: bool = False,
    checked: bool = False,
) -> gymnasium.Env:
    """`factory` is one given from Python, which takes the place of `env.id`."""
    source = factory or _find(config)
    kwargs: dict[str, Any] = config.kwargs | ({"render_mode": "rgb_array"} if render else {})
    limit = config.max_episode_steps
    _check_call(source, config, kwargs)
    if isinstance(source, EnvSpec):
        # These two wrappers cost time on every step, and rlrun makes their checks itself.
        bare = replace(source, order_enforce=False, disable_env_checker=True)
        env = gymnasium.make(bare, max_episode_steps=-1, **kwargs)
        limit = limit or source.max_episode_steps
    else:
        env = source(**kwargs)
    if isinstance(env, game_classes()):
        env = TwoPlayers(env, config.id)
    if not isinstance(env, gymnasium.Env):
        raise not_an_env(f"What env.id={config.id} gave, {env!r},", env)
    with ExitStack() as on_failure:
        on_failure.callback(env.close)
        env = Checked(env, config.id) if checked else env
        env = TimeLimit(env, limit) if limit else env
        env = OwnReward(env) if config.wrappers else env
        for index, wrapper in enumerate(config.wrappers):
            key = f"env.wrappers.{index}"
            kind = load_class(wrapper.id, key, gymnasium.Wrapper)
            check_arguments(kind, wrapper.id, f"{key}.kwargs", env, **wrapper.kwargs)
            env = kind(env, **wrapper.kwargs)
        on_failure.pop_all()
    return env


def env_fingerprint(config: EnvConfig, factory: Factory | None) -> str | None:
    """Of the modules that make it."""
    named = str(config.id).rpartition(":")[0]
    creator = factory or _creator(_find(config))
    return code_fingerprint(filter(None, [named, getattr(creator, "func", creator).__module__]))


def _find(config: EnvConfig) -> EnvSpec | Factory:
    module_name, _, name = str(config.id).rpartition(":")
    if config.atari or name.startswith("ALE/"):
        require_extra("atari", "ale_py", f"env.id={config.id}")
        import ale_py  # Registers the games.

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    if module_name.startswith("pettingzoo"):
        require_extra("pettingzoo", "pettingzoo", f"env.id={config.id}")
    members = vars(import_named_module(module_name, "env.id")) if module_name else {}
    if isinstance(members.get(name), type) or (name in members and name not in gymnasium.registry):
        member, is_own_function = find_named(str(config.id), "env.id")
        kinds = gymnasium.Env, *game_classes()
        if not (is_own_function or (isinstance(member, type) and issubclass(member, kinds))):
            raise not_an_env(f"env.id={config.id}", member)
        return member
    if name not in gymnasium.registry:
        own = [
            key
            for key, member in members.items()
            if getattr(member, "__module__", 0) == module_name
        ]
        hint = "" if module_name else "For one that a package registers, write package:" + name
        near = suggest(name, [*gymnasium.registry, *own], otherwise=hint)
        raise UserError(f"env.id={config.id} is not a known environment. {near}")
    if config.atari:
        from rlrun.envs.atari import Atari

        return partial(Atari, name)
    spec = gymnasium.spec(name)
    if "box2d" in str(spec.entry_point):
        first = "Install SWIG and a C++ compiler, to build it with. "
        require_extra("box2d", "Box2D", f"env.id={config.id}", first)
    return spec


def _creator(source: EnvSpec | Factory) -> Any:
    creator = source.entry_point if isinstance(source, EnvSpec) else source
    return load_env_creator(creator) if isinstance(creator, str) else creator


def _check_call(source: EnvSpec | Factory, config: EnvConfig, kwargs: dict[str, Any]) -> None:
    creator = _creator(source)
    if kwargs.get("render_mode") == "rgb_array":
        metadata = getattr(creator, "metadata", None)
        parameters = signature_of(creator).parameters
        takes = "render_mode" in parameters or any(
            p.kind == p.VAR_KEYWORD for p in parameters.values()
        )
        modes = metadata.get("render_modes", ()) if isinstance(metadata, dict) else ["rgb_array"]
        if not takes or "rgb_array" not in modes:
            raise NoFrames(
                f"env.id={config.id} draws no frames, which network=cnn and watch need. "
                "Have it take render_mode='rgb_array', and list that in metadata['render_modes']."
            )
    registered = source.kwargs if isinstance(source, EnvSpec) else {}
    check_arguments(creator, str(config.id), "env.kwargs", **registered | kwargs)
