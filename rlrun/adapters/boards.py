"""Telling a grid of codes, such as a board game's, from a picture or a table of numbers."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from functools import reduce
from operator import getitem
from typing import Any

import gymnasium
import numpy as np

from rlrun.adapters import spaces
from rlrun.adapters.encoders import BoardEncoder, Encoder, ImageEncoder

LONGEST_SIDE = 32
MOST_CODES = 32  # In one channel.
MOST_PLANES = 64
DOUBLINGS = [2**exponent for exponent in range(1, 17)]


def board_encoder(
    space: gymnasium.Space, observations: Iterable[Any], stack: int, asked: bool
) -> Encoder | None:
    """For the largest grid in the space. Only if that could be a board are `observations` drawn."""
    grids = [
        (path, part, channels)
        for path, part in spaces.parts(space)
        if (channels := spaces.channel_axis(part.shape, spaces.SMALLEST_GRID))
    ]
    if not grids:
        return None
    path, grid, channels = max(grids, key=lambda found: math.prod(found[1].shape or ()))
    plain = ImageEncoder(list(map(int, grid.shape or ())), str(grid.dtype), channels, stack=stack)
    bounds = plain.channels_first(spaces.bounds(grid).reshape(2, *plain.shape))
    sides = plain.frame_shape[1:]
    is_planes = bounds.min() == 0 and bounds.max() == 1 and min(sides) >= spaces.SMALLEST_IMAGE
    is_table = np.ptp(bounds, axis=(2, 3)).any()  # Its columns have bounds of their own.
    if not asked and (max(sides) > LONGEST_SIDE or is_planes or is_table):
        return None
    seen = []
    for observation in observations:
        seen.append(np.array(reduce(getitem, path, observation), float))
        if list(seen[-1].shape) != plain.shape or (seen[-1] % 1).any():
            return None
    codes = find_codes(bounds, plain.channels_first(np.array(seen)))
    if codes is None:
        return None
    is_narrow = np.dtype(grid.dtype).kind != "f" and np.ptp(bounds) < MOST_CODES
    in_bytes = bool(is_narrow or plain.frame_dtype is np.uint8)
    board = BoardEncoder(**asdict(plain), codes=codes, in_bytes=in_bytes)
    return spaces.with_the_rest(board, path, space)


def find_codes(bounds: np.ndarray, seen: np.ndarray) -> list[list[int]] | None:
    """The codes in each channel that get a plane to themselves, or None if these are no codes.

    `bounds` holds the lowest board and the highest, and `seen` those of random play. Both have
    their channels first. Each channel has one more plane, for every code that is not listed.
    """
    codes = []
    for channel in range(seen.shape[1]):
        low, high = bounds[0, channel].min(), bounds[1, channel].max()
        found = set(map(int, np.unique(seen[:, channel]))) - {0}
        if high - low < MOST_CODES:
            codes.append(sorted(found.union(range(int(low), int(high) + 1)) - {0, 1}))
        elif len(found) > 2 and found.issubset(DOUBLINGS):  # Tiles that merge will double again.
            codes.append([code for code in DOUBLINGS if code <= high])
        elif all(abs(code) < MOST_CODES for code in found):
            codes.append(sorted(found))
        else:
            return None
    return codes if sum(map(len, codes)) + len(codes) <= MOST_PLANES else None
