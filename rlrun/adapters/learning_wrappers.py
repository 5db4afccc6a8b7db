"""Wrappers that learn as they go, as `NormalizeObservation` does. A policy needs what they know."""

from typing import Any

import gymnasium

from rlrun.adapters import attributes
from rlrun.adapters.attributes import Attributes

SWITCH = "update_running_mean"  # Gymnasium's own stop learning when it is false.


def _is_users(layer: Any) -> bool:
    package = type(layer).__module__.partition(".")[0]
    return isinstance(layer, gymnasium.Wrapper) and package not in ("gymnasium", "rlrun")


def can_be_kept(layer: Any) -> bool:
    """Any other wrapper may hold a curriculum, which evaluation should not take on."""
    is_of_observations = _is_users(layer) and isinstance(layer, gymnasium.ObservationWrapper)
    return is_of_observations or hasattr(layer, SWITCH)


def read(env: gymnasium.Env) -> Attributes:
    found = attributes.read(env, can_be_kept)
    return {path: value for path, value in found.items() if attributes.tag_of(value) != "generator"}


def restore_frozen(env: gymnasium.Env, learnt: Attributes) -> None:
    attributes.put(env, learnt)
    for layer in attributes.layers(env):
        if hasattr(layer, SWITCH):
            setattr(layer, SWITCH, False)


def unfrozen_numbers(env: gymnasium.Env) -> Attributes:
    """The floats and arrays in the user's own wrappers. Integers are mostly counts of steps."""
    found = attributes.read(env, lambda layer: _is_users(layer) and not hasattr(layer, SWITCH))
    return {
        path: value
        for path, value in found.items()
        if isinstance(value, float) or attributes.tag_of(value) in ("array", "number")
    }
