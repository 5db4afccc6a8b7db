"""What resuming needs: resume.pt, and the replay's rings in pieces beside it.

A ring only ever gains items, so a save writes just the new ones. Replacing resume.pt, which lists
the pieces, is what commits a save; pieces that it does not list are deleted.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rlrun.runs.checkpoints import load_checkpoint, reading, save_checkpoint
from rlrun.runs.files import replacing
from rlrun.runs.folder import RunFolder
from rlrun.runs.migrations import upgrade_items

PIECE_BYTES = 32_000_000  # The most that a save or a load holds in memory twice.

Rings = Mapping[str, tuple[np.ndarray, int]]  # Each array, and how many items it has had in all.
Pieces = dict[str, list[tuple[int, int]]]  # Each one's first item, and the one after its last.


class ResumeState:
    def __init__(self, folder: RunFolder) -> None:
        self.path, self._folder = folder.checkpoint("resume"), folder
        self._pieces: Pieces = {}

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state = load_checkpoint(self.path)
        with reading(self.path):
            self._pieces = state["pieces"]
        return state

    def load_rings(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in arrays.items():
            for start, stop in self._pieces[name]:
                path = self._piece(name, start, stop)
                with reading(path), path.open("rb") as file, np.load(file) as piece:
                    _slice(array, start, stop)[...] = upgrade_items(piece["items"], array.dtype)

    def save(self, state: dict[str, Any], rings: Rings) -> None:
        pieces: Pieces = {}
        try:
            for name, (array, written) in rings.items():
                oldest = max(0, written - len(array))
                kept = [piece for piece in self._pieces.get(name, []) if piece[1] > oldest]
                new = list(_split(array, kept[-1][1] if kept else oldest, written))
                for start, stop in new:
                    with replacing(self._piece(name, start, stop)) as file:
                        np.savez(file, items=_slice(array, start, stop))
                pieces[name] = kept + new
            save_checkpoint(self.path, state | {"pieces": pieces})
            self._pieces = pieces
        except BaseException:
            self.load()  # Only the disk knows whether the save got as far as its commit.
            raise
        finally:
            self._delete_unlisted()

    def _delete_unlisted(self) -> None:
        listed = {
            self._piece(name, *span) for name, spans in self._pieces.items() for span in spans
        }
        for path in set(self._folder.replay_pieces()) - listed:
            with suppress(PermissionError):  # Open in some program on Windows, until a later save.
                path.unlink()

    def _piece(self, name: str, start: int, stop: int) -> Path:
        return self._folder.replay / f"{name}-{start:d}-{stop:d}.npz"


def _slice(array: np.ndarray, start: int, stop: int) -> np.ndarray:
    return array[start % len(array) :][: stop - start]


def _split(array: np.ndarray, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Spans that are small enough, and that do not cross the end of the ring."""
    most = max(1, PIECE_BYTES // array[0].nbytes)
    while start < stop:
        end = min(stop, start + most, start - start % len(array) + len(array))
        yield start, end
        start = end
