"""Where a run's files are, and the record of it in run.json."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

from rlrun.errors import UserError
from rlrun.runs.files import UNSUPPORTED, patiently, replacing, writing
from rlrun.runs.migrations import upgrade_record

FORMAT_VERSION = 3
RECORD_NAME = "run.json"
FIGURE_NAME = "rewards.png"
REPLAY_PIECE = re.compile(r"(frames|masks|steps|transitions)-\d+-\d+\.npz(\.partial)?")

Status = Literal["running", "finished", "interrupted", "failed"]
StoppedBy = Literal["steps", "episodes", "solved", "callback"]
Table = Literal["episodes", "train", "eval"]


class FolderBusy(UserError):
    """Another process is training there."""


@dataclass
class Record:
    """The contents of run.json."""

    config: dict[str, Any]
    status: Status = "running"
    stopped_by: StoppedBy | None = None
    step: int = 0
    train_seconds: float = 0.0
    final_return: float | None = None
    final_interval: tuple[float, float] | None = None
    final_episodes: int | None = None
    final_games: dict[str, Any] | None = None  # With two players: wins, draws, losses and points.
    threshold: float | None = None
    random_return: float | None = None
    guide_return: float | None = None
    training_return: float | None = None  # With env.eval_kwargs, the score without them.
    return_range: tuple[float, float] | None = None  # Of the training episodes.
    notes: list[str] = field(default_factory=list)  # What is known of a run that did not learn.
    error: str | None = None
    device: str | None = None
    precision: str | None = None
    chosen: dict[str, str] | None = None  # The groups and settings that the user gave.
    saved: bool = False  # Whether there has ever been a state to resume from.
    code_changes: list[dict[str, Any]] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def table(self, name: Table) -> Path:
        return self.path / f"{name}.csv"

    def checkpoint(self, name: str) -> Path:
        return self.path / "checkpoints" / f"{name}.pt"

    @property
    def replay(self) -> Path:
        return self.path / "checkpoints" / "replay"

    def holds_run(self) -> bool:
        return (self.path / RECORD_NAME).is_file()

    def replay_pieces(self) -> list[Path]:
        files = self.replay.iterdir() if self.replay.is_dir() else ()
        return [file for file in files if REPLAY_PIECE.fullmatch(file.name)]

    def files_in_the_way(self) -> list[Path]:
        ours = [
            *map(self.table, get_args(Table)),
            *map(self.checkpoint, ("last", "best", "resume")),
        ]
        ours += [self.path / FIGURE_NAME, *self.replay_pieces()]
        return [path for path in ours if path.exists()]

    def read_record(self) -> Record:
        path = self.path / RECORD_NAME
        values = read_json(path)
        if not isinstance(values.get("config"), dict):
            raise UserError(f"{path} is damaged: it holds no config.")
        values = upgrade_record(values, has_replay=self.replay.is_dir())
        return Record(**{f.name: values[f.name] for f in fields(Record) if f.name in values})

    def write_record(self, record: Record) -> None:
        write_json(self.path / RECORD_NAME, vars(record))

    def is_live(self) -> bool:
        """Whether a process is training here now."""
        try:
            with self.locked():
                return False
        except FolderBusy:
            return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The system drops the lock if the process dies."""
        from filelock import FileLock, SoftFileLock, Timeout

        marker, remedy = self.path / ".writer", "Wait for it, or stop it first."
        with ExitStack() as held:
            with writing(self.path):
                try:
                    try:
                        lock = FileLock(self.path / ".lock", blocking=False, fallback_to_soft=False)
                        held.enter_context(lock)
                    except OSError as error:
                        if error.errno not in UNSUPPORTED:
                            raise
                        # A file stands in for the lock, but may outlive a process that is killed.
                        remedy += f" If there is none, delete {marker}"
                        held.enter_context(SoftFileLock(marker, blocking=False))
                except Timeout:
                    raise FolderBusy(
                        f"Another process is training in {self.path}. {remedy}"
                    ) from None
            yield


def check_format(path: Path, contents: object) -> None:
    version = contents.get("format_version") if isinstance(contents, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} is damaged or is not rlrun's: it has no format version.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, newer than this rlrun's {FORMAT_VERSION}. "
            "Upgrade rlrun to open it."
        )


def read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(patiently(path.read_bytes))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}.") from error
    check_format(path, contents)
    return contents


def write_json(path: Path, contents: dict[str, Any], indent: int | None = 2) -> None:
    with replacing(path) as file:
        file.write(json.dumps(contents, indent=indent).encode() + b"\n")
