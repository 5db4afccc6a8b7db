"""Q = V + A - mean A (Wang et al., 2016), for each atom. The last stream of outputs is V."""

from typing import Any

import numpy as np

from rlrun.compiling import kernel
from rlrun.networks.rows import f32


@kernel
def combine(streams: np.ndarray) -> None:
    """In place, on (actions + 1, numbers)."""
    actions = len(streams) - 1
    value, share = streams[actions], f32(1 / actions)
    for action in range(actions):
        for i in range(len(value)):
            value[i] -= share * streams[action, i]
    for action in range(actions):
        for i in range(len(value)):
            streams[action, i] += value[i]


@kernel
def back_through(slopes: np.ndarray) -> None:
    """In place. The last row comes as zeros."""
    actions = len(slopes) - 1
    total, share = slopes[actions], f32(1 / actions)
    for action in range(actions):
        for i in range(len(total)):
            total[i] += slopes[action, i]
    for action in range(actions):
        for i in range(len(total)):
            slopes[action, i] -= share * total[i]


def combined(streams: Any) -> Any:
    """`combine` for a tensor, (batch, actions + 1, atoms), which an export can trace."""
    return streams[:, :-1] + streams[:, -1:] - streams[:, :-1].mean(1, keepdim=True)
