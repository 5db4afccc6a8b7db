"""Where an environment says which actions are legal."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import gymnasium

KEY, METHOD = "action_mask", "action_masks"

Source = Literal["info", "method", "observation"]


def find_source(env: gymnasium.Env, observation: Any, info: dict[str, Any]) -> Source | None:
    if KEY in info:
        return "info"
    if env.has_wrapper_attr(METHOD):
        return "method"
    return "observation" if isinstance(observation, Mapping) and KEY in observation else None


def reader(env: gymnasium.Env, source: Source) -> Callable[[Any, dict[str, Any]], Any]:
    """A function from an observation and its info to the mask, or to None if there is none."""
    if source == "method":
        method = env.get_wrapper_attr(METHOD)
        return lambda observation, info: method()
    if source == "observation":
        return lambda observation, info: observation[KEY]
    return lambda observation, info: info.get(KEY)
