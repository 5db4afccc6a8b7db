"""Choosing the encoder for an observation space, and saying what was chosen."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from rlrun.adapters.encoders import (
    BoardEncoder,
    Encoder,
    ImageEncoder,
    Keys,
    MixedEncoder,
    VectorEncoder,
)
from rlrun.config import EnvConfig
from rlrun.errors import UserError

SMALLEST_IMAGE = 8  # Narrower arrays are more often tables of numbers than pictures.
SMALLEST_GRID = 3  # What network=cnn still accepts when it is asked for by name.
BRIGHTEST = 255
RENDERED_SIZE = 48
RENDERED_STACK = 2  # One still picture shows no velocity.
USABLE = spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete

Part = tuple[Keys, gymnasium.Space]


def choose_encoder(config: EnvConfig, space: gymnasium.Space, network: str) -> Encoder | None:
    """The encoder before any scaling. None if network=cnn finds no picture in the observation."""
    stack, found = config.frame_stack or 1, list(parts(space))
    pictures = [part for part in found if _channels(part[1], asked=network == "cnn")]
    if not pictures and network == "cnn":
        return None
    if not pictures or (pictures[0][0] and network not in ("auto", "cnn")):
        return vector_encoder(found, stack)
    path, picture = max(pictures, key=lambda part: math.prod(part[1].shape or ()))
    shape, channels = list(map(int, picture.shape or ())), _channels(picture, asked=True)
    assert channels
    image = ImageEncoder(shape, str(picture.dtype), channels, config.frame_size, stack=stack)
    return with_the_rest(image, path, space)


def with_the_rest(image: ImageEncoder, path: Keys, space: gymnasium.Space) -> Encoder:
    rest = [part for part in parts(space) if part[0] != path]
    return MixedEncoder(image, path, vector_encoder(rest, 1), image.stack) if path else image


def rendered_encoder(config: EnvConfig, frame: Any) -> ImageEncoder:
    frame = np.asarray(frame)
    if frame.ndim not in (2, 3):
        raise UserError(f"env.id={config.id}: render() must give a picture, not {frame!r}.")
    size, stack = config.frame_size or RENDERED_SIZE, config.frame_stack or RENDERED_STACK
    dtype = "float32" if frame.dtype.kind == "f" else "uint8"
    scale = 1.0 if dtype == "float32" and frame.max() <= 1 else 1 / BRIGHTEST
    channels: Literal["last", "absent"] = "last" if frame.ndim == 3 else "absent"
    return ImageEncoder(list(frame.shape), dtype, channels, size, True, scale, stack)


def parts(space: gymnasium.Space, path: tuple = ()) -> Iterator[Part]:
    """Each plain space within nested Tuples and Dicts, with the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key in space.keys() if isinstance(space, spaces.Dict) else range(len(space)):
            yield from parts(space[key], (*path, key))  # type: ignore[index]
    else:
        yield list(path), space


def part_name(path: Keys) -> str:
    return "observation" + "".join(f"[{key!r}]" for key in path)


def describe(encoder: Encoder) -> str:
    if isinstance(encoder, MixedEncoder):
        beside = f", and {describe(encoder.rest)}" if encoder.rest.categories else ""
        return f"{describe(encoder.image)} in {part_name(encoder.path)}{beside}"
    if isinstance(encoder, ImageEncoder):
        channels, height, width = encoder.frame_shape
        if isinstance(encoder, BoardEncoder):
            return (
                f"a board of {height}x{width}, as {channels} plane{'s' * (channels > 1)} of codes"
            )
        kind = "render()'s picture" if encoder.rendered else "a picture"
        return f"{kind} of {height}x{width} with {channels} channel{'s' * (channels > 1)}"
    scaled, flags = encoder.categories.count(0), sum(encoder.categories)
    kinds = [f"{scaled:,} number{'s' * (scaled > 1)}"] * bool(scaled)
    return " and ".join(kinds + [f"{flags:,} one-hot flags"] * bool(flags))


def _channels(space: gymnasium.Space, asked: bool) -> Literal["first", "last", "absent"] | None:
    """Where an image's channels are. None if the space is not one of images."""
    if not isinstance(space, spaces.Box | spaces.MultiBinary):
        return None
    if isinstance(space, spaces.Box) and not asked and not _has_pixels(space):
        return None
    return channel_axis(space.shape, SMALLEST_GRID if asked else SMALLEST_IMAGE)


def channel_axis(shape: Any, smallest: int) -> Literal["first", "last", "absent"] | None:
    """None unless there are two sides of at least this length."""
    match shape:
        case (height, width):
            return "absent" if min(height, width) >= smallest else None
        case (first, middle, last):
            # The two equal sides are the picture's; failing that, the two longer ones.
            if first != middle and (middle == last or first < last):
                return "first" if min(middle, last) >= smallest else None
            return "last" if min(first, middle) >= smallest else None
    return None


def _has_pixels(space: spaces.Box) -> bool:
    """Pixels share one small range. The features of a table each have their own."""
    low, high = space.low.astype(float), space.high.astype(float)
    is_small = space.shape and low.min() >= -BRIGHTEST and high.max() <= BRIGHTEST
    return bool(is_small and low.min() == low.max() and high.min() == high.max())


def vector_encoder(found: list[Part], stack: int) -> VectorEncoder:
    categories: list[int] = []
    offsets: list[float] = []
    for path, part in found:
        if isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            counts = part.n if isinstance(part, spaces.Discrete) else part.nvec
            categories += np.ravel(counts).tolist()
            offsets += np.ravel(part.start).tolist()
        elif isinstance(part, spaces.Box | spaces.MultiBinary):
            categories += [0] * math.prod(part.shape)
            offsets += [0.0] * math.prod(part.shape)
        else:
            raise _unusable(path, part, found)
    paths, dtypes = [path for path, _ in found if path], [str(part.dtype) for _, part in found]
    if paths or not found:
        shape, dtype = [len(categories)], "float64" if "float64" in dtypes else "float32"
    else:
        shape, dtype = [int(side) for side in found[0][1].shape or ()], dtypes[0]
    return VectorEncoder(shape, dtype, paths, categories, offsets, [1.0] * len(categories), stack)


def _unusable(path: Keys, part: gymnasium.Space, found: list[Part]) -> UserError:
    spoilt = {keys[0] for keys, space in found if keys and not isinstance(space, USABLE)}
    kept = dict.fromkeys(str(keys[0]) for keys, _ in found if keys and keys[0] not in spoilt)
    wrapper = "gymnasium.wrappers:FilterObservation"
    advice = (
        f"To leave it out, add: 'env.wrappers=[{{id: {wrapper}, "
        f"kwargs: {{filter_keys: [{', '.join(kept)}]}}}}]'"
        if kept
        else "Turn it into a Box with a gymnasium.ObservationWrapper, and add "
        "'env.wrappers=[my_module:MyWrapper]'"
    )
    return UserError(
        f"env.id: the {part_name(path)} is a {type(part).__name__}, of no fixed size. {advice}"
    )


def bounds(space: gymnasium.Space) -> np.ndarray:
    """The lowest and the highest value of each of a plain space's numbers."""
    if isinstance(space, spaces.Box):
        # Clipped so that the width of infinite bounds is a number.
        return np.array([space.low.ravel(), space.high.ravel()], float).clip(-1e300, 1e300)
    if isinstance(space, spaces.MultiDiscrete):
        return np.array([space.start.ravel(), (space.start + space.nvec - 1).ravel()], float)
    return np.outer([0.0, 1.0], np.ones(space.shape or 1))
