"""An environment's actions as the agent counts them, from zero, and which of them are legal."""

import math
from dataclasses import dataclass, field, replace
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
    members: list[Actions] = field(default_factory=list)  # Of a Tuple or a Dict.
    keys: list[str] | None = None  # Of a Dict.

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> Actions:
        return replace(cls(**fields), members=list(map(cls.restore, fields.get("members", []))))

    @classmethod
    def of(cls, space: gymnasium.Space, env_id: str | None) -> Actions:
        if isinstance(space, spaces.Discrete):
            return cls([int(space.n)], [int(space.start)])
        members, keys = [], list(space.keys()) if isinstance(space, spaces.Dict) else None
        if isinstance(space, spaces.Tuple | spaces.Dict) and len(space):
            members = [cls.of(space[key], env_id) for key in keys or range(len(space))]  # type: ignore[index]
            sizes = [size for member in members for size in member.sizes]
            starts = [start for member in members for start in member.starts]
        elif isinstance(space, spaces.MultiDiscrete):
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
        return cls(sizes, starts, list(space.shape or ()), str(space.dtype), members, keys)

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    @cached_property
    def _parts(self) -> np.ndarray:
        return np.indices(self.sizes).reshape(len(self.sizes), -1).T

    def decode(self, index: int) -> Any:
        if self.shape is None:
            return self.starts[0] + index
        if self.members:
            indices = np.unravel_index(index, [member.count for member in self.members])
            parts = [member.decode(int(i)) for member, i in zip(self.members, indices, strict=True)]
            return dict(zip(self.keys, parts, strict=True)) if self.keys else tuple(parts)
        return (self._parts[index] + self.starts).astype(self.dtype).reshape(self.shape)

    def encode(self, action: Any) -> int:
        if self.shape is None and type(action) is int and 0 <= action - self.starts[0] < self.count:
            return action - self.starts[0]
        numbers = self._end_to_end(action)
        parts = numbers if len(numbers) == len(self.sizes) else np.nan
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
        except TypeError, ValueError:
            pass
        raise StepError(
            f"the action mask should have {len(legal)} flags, one an action, but is {mask!r}. "
            "To ignore it, set env.action_mask=none"
        )

    def _combine(self, mask: Any) -> np.ndarray:
        is_list = isinstance(mask, tuple | list)
        is_parts = isinstance(mask, dict) or (is_list and not any(map(np.isscalar, mask)))
        flags = self._end_to_end(mask) if is_parts else np.asarray(mask)
        is_joint = not is_parts and list(flags.shape) == self.sizes
        if is_joint or flags.size != sum(self.sizes):
            return flags.ravel()
        offsets = np.cumsum([0, *self.sizes[:-1]])
        return flags.ravel()[self._parts + offsets].all(1)

    def _end_to_end(self, value: Any) -> np.ndarray:
        """The numbers in an action or a mask, in the order of the parts."""
        if isinstance(value, dict) and self.keys:
            value = [value.get(key) for key in self.keys]
        if not (isinstance(value, tuple | list) and value):
            return np.ravel(value)
        members = self.members if len(self.members) == len(value) else [self] * len(value)
        return np.concatenate([m._end_to_end(v) for m, v in zip(members, value, strict=True)])
