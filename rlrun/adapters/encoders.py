"""Encoders write an observation into a frame: the flat array that replay and networks work on.

Their fields are plain data, so that a checkpoint can carry them.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Literal

import numpy as np

from rlrun.compiling import kernel
from rlrun.errors import StepError

FLOAT32 = np.dtype(np.float32)
NOT_FINITE = "the environment's observation is NaN or infinite"


@dataclass
class VectorEncoder:
    """Lays an observation's numbers end to end, scaling amounts and making categories one-hot."""

    shape: list[int]  # The observation's own, or the count of its numbers if it has parts.
    dtype: str
    paths: list[list[Any]]  # The keys that lead to each part of a Tuple or Dict.
    # One of each for every number:
    categories: list[int]  # How many values it can take, or 0 for an amount.
    offsets: list[float]
    scales: list[float]
    stack: int = 1

    rendered = False
    frame_scale = 1.0

    def __post_init__(self) -> None:
        # These may come from a checkpoint, and the kernel trusts them with its indices.
        if not all(type(count) is int and count >= 0 for count in self.categories):
            raise ValueError("Categories are counts.")

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return (sum(count or 1 for count in self.categories),)

    @property
    def frame_dtype(self) -> type:
        return np.uint8 if all(self.categories) else np.float32

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array([self.categories, self.offsets, self.scales], float)

    def numbers(self, observation: Any) -> np.ndarray:
        if not self.paths:
            return np.asarray(observation, float).ravel()
        parts = [reduce(getitem, path, observation) for path in self.paths]
        return np.concatenate(parts, axis=None, dtype=float)

    def encode(self, observation: Any, frame: np.ndarray) -> None:
        is_plain = type(observation) is np.ndarray and observation.dtype is FLOAT32
        numbers = observation.ravel() if is_plain else self.numbers(observation)
        if not _encode_numbers(numbers, self._table, frame):
            if not np.isfinite(numbers).all():
                raise StepError(NOT_FINITE)
            raise StepError(f"the observation {observation!r} is outside the observation space")


@kernel
def _encode_numbers(numbers: np.ndarray, table: np.ndarray, frame: np.ndarray) -> bool:
    if len(numbers) != table.shape[1]:
        return False
    at = 0
    for i in range(len(numbers)):
        categories, value = int(table[0, i]), numbers[i] - table[1, i]
        if not math.isfinite(value) or (categories and not 0 <= value < categories):
            return False
        if categories:
            for category in range(categories):
                frame[at + category] = category == int(value)
        else:
            frame[at] = value * table[2, i]
        at += max(categories, 1)
    return True


@dataclass
class ImageEncoder:
    """Puts channels first and shrinks. Frames stay unscaled, so that bytes are stored as bytes."""

    shape: list[int]
    dtype: str
    channels: Literal["first", "last", "absent"]
    size: int | None = None
    rendered: bool = False  # The image is `env.render()`, not the observation.
    frame_scale: float = 1.0  # The network multiplies frames by this as it reads them.
    stack: int = 1

    @property
    def frame_shape(self) -> tuple[int, ...]:
        channels, height, width = self.channels_first(np.empty(self.shape, bool)).shape
        return channels, self.size or height, self.size or width

    @property
    def frame_dtype(self) -> type:
        return np.uint8 if self.dtype in ("uint8", "bool") else np.float32

    def channels_first(self, images: Any) -> Any:
        """For arrays and tensors alike, with any leading axes."""
        if self.channels == "absent":
            return images[..., None, :, :]
        return images.swapaxes(-1, -2).swapaxes(-2, -3) if self.channels == "last" else images

    @cached_property
    def bins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(rows, columns, areas): `rows @ image @ columns / areas` is the shrunken image."""

        def along(length: int) -> np.ndarray:
            edges = np.linspace(0, length, (self.size or length) + 1)[:, None]
            pixels = np.arange(length)
            return ((pixels + 1 > edges[:-1]) & (pixels < edges[1:])).astype(np.float32)

        _, height, width = self.channels_first(np.empty(self.shape, bool)).shape
        rows, columns = along(height), along(width).T
        return rows, columns, np.outer(rows.sum(1), columns.sum(0))

    def encode(self, observation: Any, frame: np.ndarray) -> None:
        image = np.asarray(observation)
        if list(image.shape) != self.shape:
            source = "env.render()" if self.rendered else "the observation"
            raise StepError(f"{source} should have shape {tuple(self.shape)}, not {image.shape}")
        if image.dtype.kind == "f" and not np.isfinite(image).all():
            raise StepError(NOT_FINITE)
        image = self.channels_first(image)
        if self.size:
            rows, columns, areas = self.bins
            image = rows @ image.astype(np.float32, order="C") @ columns / areas
            if frame.dtype == np.uint8:
                image = image.round()
        frame.reshape(image.shape)[...] = image


Encoder = VectorEncoder | ImageEncoder


def restore_encoder(fields: dict[str, Any]) -> Encoder:
    return ImageEncoder(**fields) if "channels" in fields else VectorEncoder(**fields)


class FrameStack:
    """The network's input: an episode's latest frames, oldest first."""

    def __init__(self, encoder: Encoder, inputs: np.ndarray | None = None) -> None:
        self.encoder = encoder
        self.inputs = empty_inputs(encoder, 1)[0] if inputs is None else inputs
        self._frames = self.inputs.reshape(encoder.stack, -1)
        self.newest = self._frames[-1]

    def begin(self, observation: Any) -> None:
        """An episode's first frame stands in for the frames before it."""
        self.encoder.encode(observation, self.newest)
        self._frames[:-1] = self.newest

    def push(self, observation: Any) -> None:
        if self.encoder.stack > 1:
            self._frames[:-1] = self._frames[1:]
        self.encoder.encode(observation, self.newest)


def empty_inputs(encoder: Encoder, count: int) -> np.ndarray:
    return np.zeros((count, encoder.stack * math.prod(encoder.frame_shape)), encoder.frame_dtype)
