"""A first scaling of inputs to about [-1, 1], by declared bounds if random play bears them out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from rlrun.adapters import attributes
from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import (
    BoardEncoder,
    ImageEncoder,
    MixedEncoder,
    VectorEncoder,
    picture_and_numbers,
)
from rlrun.adapters.interface import Interface
from rlrun.adapters.making import Factory, make_gym_env
from rlrun.adapters.spaces import BRIGHTEST, bounds, parts
from rlrun.config import Config
from rlrun.errors import StepError

LOOSEST = 3  # Bounds this many times wider than what was seen are not believed.
WIDEST_UNSEEN = 255  # For a number that never moved, believe bounds up to this far apart.


def scaled(interface: Interface, config: Config, factory: Factory | None) -> Interface:
    encoder, settings = interface.encoder, config.env
    if isinstance(encoder, VectorEncoder):
        needs_play = not all(encoder.categories)
    else:
        needs_play = not (encoder.rendered or settings.atari or isinstance(encoder, BoardEncoder))
    if needs_play and settings.scaling == "auto":
        interface = _scaled_by_play(interface, config, factory)
    encoder = interface.encoder
    if isinstance(encoder, ImageEncoder) and settings.atari:
        encoder = replace(encoder, frame_scale=1 / BRIGHTEST)
    if isinstance(encoder, VectorEncoder) and settings.input_scale:
        encoder = replace(
            encoder, scales=np.multiply(encoder.scales, settings.input_scale).tolist()
        )
    return replace(interface, encoder=encoder)


def scaling_steps(config: Config) -> int:
    """One copy plays them all, so they are a twentieth of one copy's steps."""
    return min(1000, max(100, config.schedule.total_steps // config.env.num_envs // 20))


def _scaled_by_play(interface: Interface, config: Config, factory: Factory | None) -> Interface:
    encoder = interface.encoder
    mixed = encoder if isinstance(encoder, MixedEncoder) else None
    image, vector = picture_and_numbers(encoder)
    steps, rows, peak = scaling_steps(config), [], 0.0
    with make_gym_env(config.env, factory) as env:
        attributes.put(env, interface.drawn)
        ranges = [(path, bounds(part)) for path, part in parts(env.observation_space)]
        for observation in _random_observations(env, config, interface, steps):
            if vector:
                rows.append(vector.numbers(observation).copy())
            if image:
                picture = mixed.picture(observation) if mixed else observation
                peak = max(peak, np.abs(np.asarray(picture, float)).max())
    if image and not isinstance(image, BoardEncoder):
        declared = next(np.abs(b).max() for path, b in ranges if not mixed or path == mixed.path)
        brightest = _believable(np.array([[0], [declared]]), np.array([[0], [peak]]))[1][0]
        image = replace(image, frame_scale=1 / float(brightest))
    if vector and rows:
        declared = np.hstack([b for path, b in ranges if not mixed or path != mixed.path])
        vector = _centred(vector, declared, np.array(rows))
    fitted = replace(mixed, image=image, rest=vector or mixed.rest) if mixed and image else None
    return replace(interface, encoder=fitted or image or vector or encoder)


def _random_observations(
    env: gymnasium.Env, config: Config, interface: Interface, steps: int
) -> Iterator[Any]:
    """From random legal play, the same for every seed, up to any fault that training will name."""
    adapter = EnvAdapter(env, config, replace(interface, remembers=False))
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


def _centred(encoder: VectorEncoder, declared: np.ndarray, seen: np.ndarray) -> VectorEncoder:
    low, high = _believable(declared, seen)
    are_flags = np.isin(seen, (0, 1)).all(0) & (low == 0) & (high == 1)
    keep = are_flags | (np.array(encoder.categories) > 0)
    offsets = np.where(keep, encoder.offsets, (low + high) / 2)
    scales = np.where(keep, 1.0, 2 / (high - low))
    return replace(encoder, offsets=offsets.tolist(), scales=scales.tolist())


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
