"""How an agent and its environment meet, and the inputs that a policy carries between steps."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from rlrun.adapters import masks
from rlrun.adapters.actions import Actions
from rlrun.adapters.attributes import Attributes
from rlrun.adapters.encoders import Encoder, VectorEncoder, picture_and_numbers, restore_encoder
from rlrun.adapters.memory import Memory

Rows = tuple[np.ndarray, np.ndarray]  # Inputs and masks, with a row for each environment.


@dataclass
class Interface:
    """Plain data, so that a checkpoint can carry it."""

    encoder: Encoder
    actions: Actions
    mask_source: masks.Source | None = None
    remembers: bool = False
    players: int = 1
    uses_globals: bool = False  # The environment draws on the global random generators.
    drawn: Attributes = field(default_factory=dict)  # What a copy would draw for itself, once.
    learnt: Attributes = field(default_factory=dict)  # By its wrappers.

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Interface:
        plain = cls(**{each.name: saved[each.name] for each in fields(cls)})
        actions = Actions.restore(saved["actions"])
        return replace(plain, encoder=restore_encoder(saved["encoder"]), actions=actions)

    @cached_property
    def memory(self) -> Memory | None:
        return Memory(self.encoder, self.actions.count) if self.remembers else None

    @property
    def frame_layout(self) -> tuple[tuple[int, ...], int]:
        """The shape of a frame's main part, and how many numbers follow that if it is a picture."""
        image, numbers = picture_and_numbers(self.encoder)
        count = (numbers.frame_size if numbers else 0) + (self.memory.size if self.memory else 0)
        return (image.frame_shape, count) if image else ((count,), 0)

    def empty_rows(self, count: int) -> Rows:
        """Masks have no columns if there are none."""
        encoder = self.encoder
        is_floats = self.remembers and isinstance(encoder, VectorEncoder)
        dtype = np.dtype(np.float32 if is_floats else encoder.frame_dtype)
        size = encoder.frame_size + (self.memory.size * 4 // dtype.itemsize if self.memory else 0)
        flags = self.actions.count if self.mask_source else 0
        return np.zeros((count, encoder.stack * size), dtype), np.ones((count, flags), bool)

    def observed(self, inputs: np.ndarray) -> np.ndarray:
        """The columns that tell what an environment shows, without what is remembered."""
        newest = inputs.shape[1] - inputs.shape[1] // self.encoder.stack
        return inputs[:, newest : newest + self.encoder.frame_size] if self.remembers else inputs


class Frames:
    """The network's input: an episode's latest frames, oldest first, each with its memory."""

    def __init__(self, interface: Interface, inputs: np.ndarray) -> None:
        encoder, self.inputs = interface.encoder, inputs
        self._frames = inputs.reshape(encoder.stack, -1)
        self._write = encoder.writer(self._frames[-1, : encoder.frame_size])
        self._remember = interface.memory and interface.memory.writer(self._frames[-1])
        self._is_stack = encoder.stack > 1

    def begin(self, observation: Any) -> None:
        """An episode's first frame stands in for the frames before it."""
        self._write(observation)
        if self._remember:
            self._remember(None, 0.0)
        if self._is_stack:
            self._frames[:-1] = self._frames[-1]

    def push(self, observation: Any, action: int, reward: float) -> None:
        """With the action that led to it, and what that earned."""
        if self._is_stack:
            self._frames[:-1] = self._frames[1:]
        self._write(observation)
        if self._remember:
            self._remember(action, reward)
