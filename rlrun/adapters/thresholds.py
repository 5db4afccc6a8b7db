"""Telling whether an environment is still the task that a threshold was registered for."""

from typing import Any

import gymnasium

from rlrun.adapters import attributes
from rlrun.adapters.attributes import Attributes, layers
from rlrun.adapters.survey import seeded_reset


def time_limit(env: gymnasium.Env) -> int | None:
    """A wrapper shows its limit only through a spec, which the user's own classes do not have."""
    limits = (vars(layer).get("_max_episode_steps") for layer in layers(env)[1:])
    return min(filter(None, limits), default=None)


def registration(env: gymnasium.Env) -> Any:
    """The spec that it was made from, if that has a threshold."""
    spec = env.unwrapped.spec
    registered = spec and gymnasium.registry.get(spec.id)
    return registered if registered and registered.reward_threshold is not None else None


def has_same_rules(registered: Any, constants: Attributes) -> bool:
    """By what the innermost layer holds, so that an argument at its default is no change."""
    with gymnasium.make(registered, disable_env_checker=True) as env:
        seeded_reset(env, 0)
        usual = attributes.read(env.unwrapped)
    shared = usual.keys() & constants.keys()
    return all(usual[path] == constants[path] for path in shared if "render" not in path[2])


class Witness(gymnasium.Wrapper):
    """Goes beneath all other wrappers, to see if they change an episode's rewards or its end."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._steps, self._total, self._ended = 0, 0.0, False
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, _ = result = self.env.step(action)
        self._steps, self._total = self._steps + 1, self._total + float(reward)
        self._ended = terminated or truncated
        return result

    def agrees(self, score: float) -> bool:
        limit = registration(self).max_episode_steps
        ended_so = self._steps == limit or (self._ended and self._steps < (limit or float("inf")))
        return ended_so and abs(score - self._total) <= 1e-4 * (1 + abs(score))
