"""Building the Gymnasium environment that a config names."""

import inspect
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

import rlrun.envs  # noqa: F401  Registers the built-in environments.
from rlrun.config import EnvConfig
from rlrun.errors import UserError, require_extra, suggest


class ActionRepeat(gymnasium.Wrapper):
    """Holds each action for several steps and sums their rewards."""

    def __init__(self, env: gymnasium.Env, times: int) -> None:
        super().__init__(env)
        self.times = times

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        total = 0.0
        for _ in range(self.times):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def make_gym_env(config: EnvConfig, render: bool = False) -> gymnasium.Env:
    spec = _find_spec(config)
    kwargs: dict[str, Any] = config.kwargs | ({"render_mode": "rgb_array"} if render else {})
    _check_arguments(spec, config, kwargs)
    env = gymnasium.make(
        # These two wrappers cost time on every step, and rlrun makes their checks itself.
        replace(spec, order_enforce=False, disable_env_checker=True),
        max_episode_steps=config.max_episode_steps,
        **kwargs,
    )
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        raise UserError(
            f"env.id={config.id} has the action space {env.action_space}, and DQN needs discrete "
            "actions. Choose an environment with a Discrete action space, or wrap this one."
        )
    return ActionRepeat(env, config.action_repeat) if config.action_repeat > 1 else env


def _find_spec(config: EnvConfig) -> EnvSpec:
    module_name, _, name = str(config.id).rpartition(":")
    if config.atari or name.startswith("ALE/"):
        require_extra("atari", "ale_py", f"env.id={config.id}")
        import ale_py  # Registers the games.

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    members = vars(_import_users_module(module_name)) if module_name else {}
    classes: dict[str, Any] = {
        key: member
        for key, member in members.items()
        if isinstance(member, type) and issubclass(member, gymnasium.Env)
    }
    if name in classes:
        return EnvSpec(name, classes[name])
    if name not in gymnasium.registry:
        if name in members:
            raise UserError(f"env.id={config.id} is not a subclass of gymnasium.Env. Name one.")
        nearest = suggest(name, [*gymnasium.registry, *classes])
        raise UserError(f"env.id={config.id} is not a known environment. {nearest}")
    if config.atari:
        return EnvSpec(name, "rlrun.envs.atari:Atari", kwargs={"id": name})
    spec = gymnasium.spec(name)
    if "box2d" in str(spec.entry_point):
        require_extra("box2d", "Box2D", f"env.id={config.id}")
    return spec


def _import_users_module(name: str) -> Any:
    if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
        raise UserError(f"env.id: {name} is not a module's name. For envs/maze.py, use envs.maze")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The module is there, and the fault is its own.
        raise UserError(
            f"env.id: there is no module {name}. Run rlrun from the folder that holds it."
        ) from None


def _check_arguments(spec: EnvSpec, config: EnvConfig, kwargs: dict[str, Any]) -> None:
    creator: Any = spec.entry_point
    if isinstance(creator, str):
        creator = load_env_creator(creator)
    metadata = getattr(creator, "metadata", None)
    draws = not isinstance(metadata, dict) or "rgb_array" in metadata.get("render_modes", ())
    if kwargs.get("render_mode") == "rgb_array" and not draws:
        raise UserError(
            f"env.id={config.id} draws no frames, which network=cnn and watch need. "
            "Give it the render mode rgb_array."
        )
    try:
        inspect.signature(creator).bind(**spec.kwargs | kwargs)
    except TypeError as error:
        raise UserError(
            f"env.kwargs do not suit {config.id}: {error}. Set each as +env.kwargs.NAME=VALUE"
        ) from None
