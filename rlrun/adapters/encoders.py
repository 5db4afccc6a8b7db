"""Encoders write an observation into a frame: the flat array that replay and networks work on.

Their fields are plain data, so that a checkpoint can carry them. Their arithmetic takes NumPy's
arrays and torch's tensors alike, so that an exported model runs the same code.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Literal

import numpy as np

from rlrun.compiling import bind, kernel
from rlrun.errors import StepError

NOT_FINITE = "the environment's observation is NaN or infinite"

BYTES = np.uint8, np.bool_

Keys = list[Any]  # They lead to a part of a Tuple or Dict.
Writer = Callable[[Any], None]


@dataclass
class VectorEncoder:
    """Lays an observation's numbers end to end, scaled, with categories made one-hot."""

    shape: list[int]  # The observation's own, or the count of its numbers if it has parts.
    dtype: str
    paths: list[Keys]
    # One of each for every number:
    categories: list[int]  # How many values it can take, or 0 for a quantity.
    offsets: list[float]
    scales: list[float]
    stack: int = 1

    rendered = False
    frame_scale = 1.0

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return (sum(count or 1 for count in self.categories),)

    @property
    def frame_size(self) -> int:
        return self.frame_shape[0]

    @property
    def frame_dtype(self) -> type:
        return np.uint8 if all(self.categories) else np.float32

    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        """For each of a frame's columns: the number that it reads, and its terms in `encoded`."""
        widths = [count or 1 for count in self.categories]
        sources = np.repeat(np.arange(len(widths)), widths)
        category = np.arange(len(sources)) - np.cumsum([0, *widths])[sources]
        offsets, scales, counts = np.array([self.offsets, self.scales, self.categories])[:, sources]
        return sources, np.array([offsets + category, scales * (counts == 0), counts > 0])

    def numbers(self, observation: Any) -> np.ndarray:
        if not self.paths:
            return np.asarray(observation, float).ravel()
        parts = [reduce(getitem, path, observation) for path in self.paths]
        return np.concatenate(parts, axis=None, dtype=float)

    def writer(self, frame: np.ndarray) -> Writer:
        numbers, (sources, table) = np.zeros(len(self.categories)), self.columns()
        hot = np.count_nonzero(self.categories)
        encode = bind(_encode_numbers, numbers, sources.astype(np.uint32), table, hot, frame)

        def write(observation: Any) -> None:
            is_flat = type(observation) is np.ndarray and observation.ndim == 1
            try:
                found = observation if is_flat else self.numbers(observation)
                if len(found) == len(numbers):
                    numbers[:] = found
                    if encode():
                        return
            except TypeError, ValueError, LookupError:
                pass
            if not np.isfinite(numbers).all():
                raise StepError(NOT_FINITE)
            is_array = not self.paths and isinstance(observation, np.ndarray)
            if is_array and observation.size != len(numbers):
                raise _wrong_shape("the observation", self.shape, observation)
            raise StepError(f"the observation {observation!r} is outside the observation space")

        return write


def _wrong_shape(source: str, shape: list[int], array: np.ndarray) -> StepError:
    return StepError(
        f"{source} should have shape {tuple(shape)}, not {array.shape}. Make observation_space "
        "agree with what reset and step give"
    )


@kernel
def encoded(number: Any, offset: Any, scale: Any, is_one_hot: Any) -> Any:
    return (number - offset) * scale + (number == offset) * is_one_hot


@kernel
def _encode_numbers(
    numbers: np.ndarray, sources: np.ndarray, table: np.ndarray, hot: int, frame: np.ndarray
) -> bool:
    """Says whether every number was finite, and every category one of its own."""
    ones = 0.0
    for i in range(len(sources)):
        value = encoded(numbers[sources[i]], table[0, i], table[1, i], table[2, i])
        frame[i] = value
        ones += value * table[2, i]
    return ones == hot


def _as_float(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32, order="C")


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
    def frame_size(self) -> int:
        return math.prod(self.frame_shape)

    @property
    def frame_dtype(self) -> type:
        return np.uint8 if self.dtype in ("uint8", "bool") else np.float32

    def channels_first(self, images: Any) -> Any:
        if self.channels == "absent":
            return images[..., None, :, :]
        return images.swapaxes(-1, -2).swapaxes(-2, -3) if self.channels == "last" else images

    @cached_property
    def constants(self) -> tuple[np.ndarray, ...]:
        """(rows, columns, areas): `rows @ image @ columns / areas` is the shrunken image."""

        def along(length: int) -> np.ndarray:
            edges = np.linspace(0, length, (self.size or length) + 1)[:, None]
            pixels = np.arange(length)
            return ((pixels + 1 > edges[:-1]) & (pixels < edges[1:])).astype(np.float32)

        _, height, width = self.channels_first(np.empty(self.shape, bool)).shape
        rows, columns = along(height), along(width).T
        return rows, columns, np.outer(rows.sum(1), columns.sum(0))

    def encoded(self, images: Any, constants: Any, as_float: Callable[[Any], Any]) -> Any:
        if not self.size:
            return self.channels_first(images)
        rows, columns, areas = constants
        if self.channels == "last":  # Moving the channels is slow, so do it with fewer rows left.
            *batch, height, width, channels = images.shape
            images = rows @ as_float(images).reshape(*batch, height, width * channels)
            images = images.reshape(*batch, self.size, width, channels)
        else:
            images = rows @ as_float(images)
        images = as_float(self.channels_first(images)) @ columns / areas
        return images.round() if self.frame_dtype is np.uint8 else images

    def writer(self, frame: np.ndarray) -> Writer:
        source = "env.render()" if self.rendered else "the observation"
        picture = frame.reshape(self.frame_shape)

        def write(observation: Any) -> None:
            image = np.asarray(observation)
            if list(image.shape) != self.shape:
                raise _wrong_shape(source, self.shape, image)
            if image.dtype.kind == "f" and not np.isfinite(image).all():
                raise StepError(NOT_FINITE)
            picture[...] = exact = self.encoded(image, self.constants, _as_float)
            if frame.dtype == np.uint8 and image.dtype not in BYTES and (picture != exact).any():
                raise StepError(
                    f"{source} is declared as {self.dtype}, but holds {image.dtype} values that "
                    "are not whole numbers from 0 to 255. Declare the dtype and bounds that it has"
                )

        return write


@dataclass
class BoardEncoder(ImageEncoder):
    """A plane of flags for each listed code. Any other shows as itself, in its channel's last."""

    codes: list[list[int]] = field(default_factory=list)  # For each channel.
    in_bytes: bool = False

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return sum(map(len, self.codes)) + len(self.codes), *super().frame_shape[1:]

    @property
    def frame_dtype(self) -> type:
        return np.uint8 if self.in_bytes else np.float32

    @cached_property
    def constants(self) -> tuple[np.ndarray, ...]:
        """For each plane: its channel, its code, whether it is the rest, and its siblings."""
        planes = [(at, code) for at, listed in enumerate(self.codes) for code in [*listed, np.nan]]
        channels, codes = np.array(planes, np.float32).T
        rest = np.isnan(codes)[:, None]
        siblings = (channels[:, None] == channels) * rest
        return channels.astype(int), codes[:, None], rest.astype("f4"), siblings.astype("f4")

    def encoded(self, images: Any, constants: Any, as_float: Callable[[Any], Any]) -> Any:
        channels, codes, rest, siblings = constants
        *batch, _, height, width = (boards := self.channels_first(images)).shape
        cells = as_float(boards).reshape(*batch, len(self.codes), height * width)[..., channels, :]
        flags = as_float(cells == codes)
        return (flags + (rest - siblings @ flags) * cells).reshape(*batch, -1, height, width)


@dataclass
class MixedEncoder:
    """A picture within a Tuple or Dict, then the other parts. Bytes stay bytes beside floats."""

    image: ImageEncoder
    path: Keys
    rest: VectorEncoder
    stack: int = 1

    rendered = False

    @property
    def frame_scale(self) -> float:
        return self.image.frame_scale

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.image.frame_shape

    @property
    def frame_dtype(self) -> type:
        return self.image.frame_dtype

    @property
    def frame_size(self) -> int:
        return self.image.frame_size + self.rest.frame_size * 4 // self.frame_dtype().itemsize

    def picture(self, observation: Any) -> Any:
        return reduce(getitem, self.path, observation)

    def writer(self, frame: np.ndarray) -> Writer:
        floats, size = np.zeros(self.rest.frame_size, np.float32), self.image.frame_size
        write_picture, write_rest = self.image.writer(frame[:size]), self.rest.writer(floats)

        def write(observation: Any) -> None:
            write_picture(self.picture(observation))
            if floats.size:
                write_rest(observation)
                frame[size:] = floats.view(frame.dtype)

        return write


Encoder = VectorEncoder | ImageEncoder | MixedEncoder


def restore_encoder(fields: dict[str, Any]) -> Encoder:
    if "image" in fields:
        image, rest = _restore_image(fields["image"]), VectorEncoder(**fields["rest"])
        return MixedEncoder(image, fields["path"], rest, fields["stack"])
    return _restore_image(fields) if "channels" in fields else VectorEncoder(**fields)


def _restore_image(fields: dict[str, Any]) -> ImageEncoder:
    return BoardEncoder(**fields) if "codes" in fields else ImageEncoder(**fields)


def picture_and_numbers(encoder: Encoder) -> tuple[ImageEncoder | None, VectorEncoder | None]:
    if isinstance(encoder, MixedEncoder):
        return encoder.image, encoder.rest if encoder.rest.categories else None
    return (encoder, None) if isinstance(encoder, ImageEncoder) else (None, encoder)


def is_board(encoder: Encoder) -> bool:
    return isinstance(picture_and_numbers(encoder)[0], BoardEncoder)
