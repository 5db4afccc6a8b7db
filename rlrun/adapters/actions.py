"""An environment's actions as the agent counts them, from zero, and which of them are legal."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlrun.errors import StepError, UserError

MOST_COMBINATIONS = 10_000
DISCRETISE = "'env.wrappers=[{id: gymnasium.wrappers:DiscretizeAction, kwargs: {bins: 5}}]'"


@dataclass
class Actions:
    """Every combination of an action's parts, the last part changing fastest. Plain data."""

    sizes: list[int]
    starts: list[int]
    shape: list[int] | None = None  # An action's own, unless it is one integer.
    dtype: str = "int64"

    @classmethod
    def of(cls, space: gymnasium.Space, env_id: str | None) -> "Actions":
        if isinstance(space, spaces.Discrete):
            return cls([int(space.n)], [int(space.start)])
        if isinstance(space, spaces.MultiDiscrete):
            sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        elif isinstance(space, spaces.MultiBinary):
            sizes, starts = [2] * math.prod(space.shape), [0] * math.prod(space.shape)
        else:
            is_box = isinstance(space, spaces.Box)
            raise UserError(
                f"env.id={env_id} has the action space {space}, and DQN needs discrete actions. "
                + (f"Add: {DISCRETISE}" if is_box else "Wrap it in a gymnasium.ActionWrapper.")
            )
        if math.prod(sizes) > MOST_COMBINATIONS:
            raise UserError(
                f"env.id={env_id} has more than {MOST_COMBINATIONS:,} combinations of actions, "
                "and DQN values each one. Offer fewer, with a gymnasium.ActionWrapper."
            )
        return cls(sizes, starts, list(space.shape), str(space.dtype))

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    @cached_property
    def _parts(self) -> np.ndarray:
        return np.indices(self.sizes).reshape(len(self.sizes), -1).T

    def decode(self, index: int) -> Any:
        if self.shape is None:
            return self.starts[0] + index
        return (self._parts[index] + self.starts).astype(self.dtype).reshape(self.shape)

    def encode(self, action: Any) -> int:
        parts = np.ravel(action) if np.size(action) == len(self.sizes) else np.nan
        found = (self._parts + self.starts == parts).all(1).nonzero()[0]
        if not len(found):
            raise StepError(f"the action {action!r} is outside the action space")
        return found.item()

    def write_mask(self, mask: Any, legal: np.ndarray) -> None:
        """From one flag for each action, or else for each value of each part."""
        if self.shape is not None:
            mask = self._combine(mask)
        try:
            if len(mask) == len(legal):
                legal[:] = mask
                return
        except (TypeError, ValueError):
            pass
        raise StepError(
            f"the action mask should have {len(legal)} flags, one an action, but is {mask!r}. "
            "To ignore it, set env.action_mask=none"
        )

    def _combine(self, mask: Any) -> np.ndarray:
        is_parts = isinstance(mask, tuple | list) and all(np.ndim(part) for part in mask)
        flags = np.concatenate(mask, axis=None) if is_parts else np.asarray(mask)
        is_joint = not is_parts and list(flags.shape) == self.sizes
        if is_joint or flags.size != sum(self.sizes):
            return flags.ravel()
        offsets = np.cumsum([0, *self.sizes[:-1]])
        return flags.ravel()[self._parts + offsets].all(1)
