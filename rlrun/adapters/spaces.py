"""Choosing the encoder for an observation space."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from rlrun.adapters.encoders import Encoder, ImageEncoder, VectorEncoder
from rlrun.adapters.making import make_gym_env
from rlrun.config import EnvConfig
from rlrun.errors import UserError

SMALLEST_IMAGE = 8  # Narrower arrays are more often tables of numbers than pictures.
SMALLEST_GRID = 3  # What network=cnn still accepts when it is asked for by name.
RENDERED_SIZE = 48
RENDERED_STACK = 2  # One still picture shows no velocity.


def choose_encoder(config: EnvConfig, space: gymnasium.Space, wants_images: bool) -> Encoder:
    """The encoder before any scaling, which takes a look at real observations."""
    stack = config.frame_stack or 1
    channels = _channels(space, SMALLEST_GRID if wants_images else SMALLEST_IMAGE)
    if channels:
        shape = [int(side) for side in space.shape or ()]
        return ImageEncoder(shape, str(space.dtype), channels, config.frame_size, stack=stack)
    if wants_images:
        with make_gym_env(config, render=True) as env:
            env.reset(seed=0)
            shape = list(np.shape(env.render()))  # type: ignore[arg-type]
        size, stack = config.frame_size or RENDERED_SIZE, config.frame_stack or RENDERED_STACK
        return ImageEncoder(shape, "uint8", "last", size, rendered=True, stack=stack)
    encoder = _vector_encoder(space, stack)
    if config.input_scale and len(config.input_scale) != len(encoder.scales):
        raise UserError(
            f"env.input_scale has {len(config.input_scale)} factors, and the observation has "
            f"{len(encoder.scales)} numbers. Give one for each, or null."
        )
    return encoder


def parts(space: gymnasium.Space, path: tuple = ()) -> Iterator[tuple[tuple, gymnasium.Space]]:
    """Each plain space within nested Tuples and Dicts, with the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key in space.keys() if isinstance(space, spaces.Dict) else range(len(space)):
            yield from parts(space[key], (*path, key))  # type: ignore[index]
    else:
        yield path, space


def _channels(space: gymnasium.Space, smallest: int) -> Literal["first", "last", "absent"] | None:
    """Where an image's channels are. None if the space is not one of images."""
    if not isinstance(space, spaces.Box | spaces.MultiBinary):
        return None
    match space.shape:
        case (height, width):
            return "absent" if min(height, width) >= smallest else None
        case (first, middle, last):
            # The two equal sides are the picture's; failing that, the two longer ones.
            if first != middle and (middle == last or first < last):
                return "first" if min(middle, last) >= smallest else None
            return "last" if min(first, middle) >= smallest else None
    return None


def _vector_encoder(space: gymnasium.Space, stack: int) -> VectorEncoder:
    categories: list[int] = []
    offsets: list[float] = []
    paths: list[list[Any]] = []
    dtypes = []
    for path, part in parts(space):
        if isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            counts = part.n if isinstance(part, spaces.Discrete) else part.nvec
            categories += np.ravel(counts).tolist()
            offsets += np.ravel(part.start).tolist()
        elif isinstance(part, spaces.Box | spaces.MultiBinary):
            categories += [0] * math.prod(part.shape)
            offsets += [0.0] * math.prod(part.shape)
        else:
            raise UserError(
                f"env.id: observations of the space {type(part).__name__} have no fixed size. "
                "Use Box, Discrete, MultiDiscrete or MultiBinary, alone or in a Tuple or Dict."
            )
        paths += [list(path)] if path else []
        dtypes.append(str(part.dtype))
    if paths:
        shape, dtype = [len(categories)], "float64" if "float64" in dtypes else "float32"
    else:
        shape, dtype = [int(side) for side in space.shape or ()], dtypes[0]
    return VectorEncoder(shape, dtype, paths, categories, offsets, [1.0] * len(categories), stack)
