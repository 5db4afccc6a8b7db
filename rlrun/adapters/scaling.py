"""Bringing inputs to about [-1, 1], from declared bounds where random play bears them out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from rlrun.adapters.encoders import Encoder, ImageEncoder, VectorEncoder
from rlrun.adapters.making import make_gym_env
from rlrun.adapters.spaces import parts
from rlrun.config import EnvConfig

LOOSEST = 3  # Bounds this many times wider than what was seen are not believed.
WIDEST_UNSEEN = 255  # For a number that never moved, believe bounds up to this far apart.


def scaled(encoder: Encoder, config: EnvConfig, total_steps: int) -> Encoder:
    probe_steps = min(1000, max(100, total_steps // 20))
    if isinstance(encoder, ImageEncoder):
        if encoder.rendered or config.atari:
            return replace(encoder, frame_scale=1 / 255)
        if config.scaling == "none" or encoder.dtype == "bool":
            return encoder
        return replace(encoder, frame_scale=1 / _brightest(config, probe_steps))
    if config.scaling == "auto" and not all(encoder.categories):
        encoder = _centred(encoder, config, probe_steps)
    return replace(encoder, scales=np.multiply(encoder.scales, config.input_scale or 1).tolist())


def _centred(encoder: VectorEncoder, config: EnvConfig, steps: int) -> VectorEncoder:
    with make_gym_env(config) as env:
        seen = _probe(env, steps, encoder.numbers)
        declared = np.hstack([_bounds(part) for _, part in parts(env.observation_space)])
    if seen.shape[1:] != declared.shape[1:]:
        return encoder  # Training will report the faulty observation, with its step.
    low, high = _believable(declared, seen)
    are_flags = np.isin(seen, (0, 1)).all(0) & (low == 0) & (high == 1)
    keep = are_flags | (np.array(encoder.categories) > 0)
    offsets = np.where(keep, encoder.offsets, (low + high) / 2)
    scales = np.where(keep, 1.0, 2 / (high - low))
    return replace(encoder, offsets=offsets.tolist(), scales=scales.tolist())


def _brightest(config: EnvConfig, steps: int) -> float:
    with make_gym_env(config) as env:
        peaks = _probe(
            env, steps, lambda image: np.abs(np.asarray(image, float)).max(keepdims=True)
        )
        declared = np.abs(_bounds(env.observation_space)).max()
    seen = np.array([[0], [peaks.max(initial=0)]])
    return float(_believable(np.array([[0], [declared]]), seen)[1][0])


def _believable(declared: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of each column: the declared one if it fits what was seen, else that."""
    low, high = seen.min(0), seen.max(0)
    still = low == high
    width = declared[1] - declared[0]
    holds = (declared[0] <= low) & (high <= declared[1]) & (width > 0)
    believed = holds & (width <= np.where(still, WIDEST_UNSEEN, LOOSEST * (high - low)))
    margin = still * np.maximum(np.abs(low), 1)
    low, high = np.where(believed, declared, (low - margin, high + margin))
    return low, high


def _bounds(space: spaces.Space) -> np.ndarray:
    if isinstance(space, spaces.Box):
        # Clipped so that the width of infinite bounds is a number.
        return np.array([space.low.ravel(), space.high.ravel()], float).clip(-1e300, 1e300)
    return np.outer([0.0, 1.0], np.ones(space.shape or 1))


def _probe(env: Env, steps: int, measure: Callable[[Any], np.ndarray]) -> np.ndarray:
    """A row for each sound observation in random play. Every run's seed gets the same ones."""
    env.action_space.seed(0)
    rows = [measure(env.reset(seed=0)[0]).flatten()]
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(int(env.action_space.sample()))
        rows.append(measure(observation).flatten())
        if terminated or truncated:
            rows.append(measure(env.reset()[0]).flatten())
    return np.array([row for row in rows if row.shape == rows[0].shape and np.isfinite(row).all()])
