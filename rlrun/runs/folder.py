"""Where a run's files are, and the record of it in run.json."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

from rlrun.errors import UserError
from rlrun.runs.files import replacing, writing

FORMAT_VERSION = 1
RECORD_NAME = "run.json"
FIGURE_NAME = "rewards.png"

Status = Literal["running", "finished", "interrupted", "failed"]
Table = Literal["episodes", "train", "eval"]


@dataclass
class Record:
    """The contents of run.json."""

    config: dict[str, Any]
    status: Status = "running"
    step: int = 0
    train_seconds: float = 0.0
    final_return: float | None = None
    error: str | None = None
    device: str | None = None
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

    def files_in_the_way(self) -> list[Path]:
        ours = [
            *map(self.table, get_args(Table)),
            *map(self.checkpoint, ("last", "best", "resume")),
        ]
        return [path for path in (*ours, self.path / FIGURE_NAME) if path.exists()]

    def read_record(self) -> Record:
        path = self.path / RECORD_NAME
        values = read_json(path)
        if not isinstance(values.get("config"), dict):
            raise UserError(f"{path} is damaged: it holds no config.")
        return Record(**{f.name: values[f.name] for f in fields(Record) if f.name in values})

    def write_record(self, record: Record) -> None:
        write_json(self.path / RECORD_NAME, asdict(record))

    def is_live(self) -> bool:
        """Whether a process is training here now."""
        try:
            with self.locked():
                return False
        except UserError:
            return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The system drops the lock if the process dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / ".lock", blocking=False)
        with writing(self.path):
            try:
                lock.acquire()
            except Timeout:
                raise UserError(
                    f"Another process is training in {self.path}. Wait for it, or stop it first."
                ) from None
        try:
            yield
        finally:
            lock.release()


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
        contents = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}.") from error
    check_format(path, contents)
    return contents


def write_json(path: Path, contents: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(contents, indent=2).encode() + b"\n")
