"""One job: claim a folder, train in it from wherever it got to, and record how that ended."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from rlrun.config import Config, differences
from rlrun.errors import UserError
from rlrun.runs.folder import Record, RunFolder
from rlrun.training.signals import deferring_stops
from rlrun.training.spec import RunSpec
from rlrun.validation import parse_config

if TYPE_CHECKING:
    from rlrun.training.trainer import Watcher

PACKAGES = ("rlrun", "torch", "numpy", "numba", "scipy", "gymnasium", "hydra-core")


def check_same_experiment(folder: RunFolder, config: Config) -> None:
    if not folder.holds_run():
        if taken := folder.files_in_the_way():
            raise UserError(
                f"{taken[0]} would be overwritten, and no run.json says that it is rlrun's. "
                "Choose another folder."
            )
        return
    if changes := differences(parse_config(folder.read_record().config), config):
        raise UserError(
            f"{folder.path} holds another experiment, where {'; '.join(changes)}.\n"
            "Choose another folder, or continue that run with rlrun resume."
        )


def claim_folder(folder: RunFolder, config: Config) -> None:
    """Make the folder, or find out now why this config cannot train in it."""
    with folder.locked():
        check_same_experiment(folder, config)


def run_job(spec: RunSpec, folder: RunFolder, watcher: "Watcher", extend: bool) -> Record:
    """With `extend`, the caller vouches for any difference from the folder's own config."""
    config = spec.config
    with folder.locked(), deferring_stops() as stop:
        is_new = not folder.holds_run()
        if not extend:
            check_same_experiment(folder, config)
        record = Record(asdict(config)) if is_new else folder.read_record()
        if record.status == "finished":
            if not differences(parse_config(record.config), config):
                watcher.note(f"{folder.path} is already finished.")
                return record
            if not folder.checkpoint("resume").exists():
                raise UserError(f"{folder.checkpoint('resume')} is missing. Extending needs it.")
        record = replace(record, config=asdict(config), versions=_versions())
        record.status, record.error, record.final_return = "running", None, None

        # An existing run that cannot be opened keeps the record that it has.
        with _recording(folder, record) if is_new else nullcontext():
            from rlrun.training.trainer import (
                Trainer,  # Loads torch, which a refusal need not wait for.
            )

            trainer = Trainer(spec, folder, watcher)
        with _recording(folder, record):
            trainer.train(record, stop)
        record.status = "finished"
        folder.write_record(record)
        return record


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


@contextmanager
def _recording(folder: RunFolder, record: Record) -> Iterator[None]:
    folder.write_record(record)
    try:
        yield
    except BaseException as error:
        record.status = "failed" if isinstance(error, Exception) else "interrupted"
        if record.status == "failed":
            record.error = str(error) if isinstance(error, UserError) else repr(error)
        # On a full disk this fails too, and the first error is the one to report.
        with suppress(UserError):
            folder.write_record(record)
        raise
