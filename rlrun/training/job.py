"""One job: claim a folder, train in it from wherever it got to, and record how that ended."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

import yaml

from rlrun.config import differences, experiment
from rlrun.errors import UserError, command_line, exits_as_errors
from rlrun.runs.files import writing
from rlrun.runs.folder import Record, RunFolder
from rlrun.training.machine import check_machine
from rlrun.training.observer import Observer
from rlrun.training.signals import deferring_stops
from rlrun.training.spec import RunSpec

PACKAGES = ("rlrun", "torch", "numpy", "numba", "scipy", "gymnasium", "hydra-core")
ACCEPT_EDITS = "--accept-edits"


@dataclass
class Job:
    folder: RunFolder
    spec: RunSpec
    overrides: list[str] = field(default_factory=list)
    chosen: dict[str, str] | None = None
    extends: bool = False  # The caller vouches for any difference from the folder's own config.

    @property
    def config(self) -> dict[str, Any]:
        return asdict(self.spec.config)


def check_folder(job: Job) -> None:
    folder = job.folder
    if not folder.holds_run():
        if taken := folder.files_in_the_way():
            raise UserError(
                f"{taken[0]} would be overwritten, and no run.json says that it is rlrun's. "
                "Choose another folder."
            )
        return
    saved, wanted = folder.read_record().config, job.config
    before, after = experiment(saved), experiment(wanted)
    changed = [] if job.extends else differences(saved, wanted)
    if settings := [key for key in changed if not key.startswith("code.")]:
        listed = "; ".join(f"{key} is {before.get(key)}, not {after.get(key)}" for key in settings)
        raise UserError(
            f"{folder.path} holds another experiment, where {listed}.\n"
            "Choose another folder, or continue that run with rlrun resume."
        )
    if not job.extends:
        job.spec.config.code = continued_code(saved, wanted["code"], folder, accept=False)


def continued_code(
    saved: dict[str, Any], code: dict[str, str], folder: RunFolder, accept: bool
) -> dict[str, str]:
    """A run that goes on over an edit is neither code's own, so it takes both fingerprints."""
    old, continued = saved.get("code", {}), {}
    for part, digest in code.items():
        was = old.get(part, digest)
        if not was.endswith(digest) and not accept:
            raise UserError(
                f"The code of the {part} has changed since {folder.path} was trained. Start a new "
                f"run, or go on with: {command_line('resume', folder.path, ACCEPT_EDITS)}"
            )
        continued[part] = was if was.endswith(digest) else f"{was}+{digest}"
    return continued


def run_job(job: Job, observer: Observer) -> Record:
    folder = job.folder
    check_machine(job.spec)
    with folder.locked(), deferring_stops() as stop:
        is_new = not folder.holds_run()
        check_folder(job)
        config = job.config
        record = Record(config, chosen=job.chosen) if is_new else folder.read_record()
        if record.status == "finished" and not _moves(record.config, config):
            observer.note(f"{folder.path} is already finished.")
            return record
        if record.saved and not (state := folder.checkpoint("resume")).exists():
            raise UserError(f"{state} is missing, and going on needs it. Restore it from a copy.")
        record = _reopened(record, config)
        _write_launch(job)

        # An existing run that cannot be opened keeps the record that it has.
        with _recording(folder, record) if is_new else nullcontext(), exits_as_errors():
            from rlrun.training.trainer import Trainer  # Loads torch, which takes a second.

            trainer = Trainer(job.spec, folder, record, observer)
        with _recording(folder, record, now=not is_new), exits_as_errors():
            trainer.train(stop)
        record.status = "finished"
        folder.write_record(record)
        return record


def _moves(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return any(not key.startswith("code.") for key in differences(old, new))


def _reopened(record: Record, config: dict[str, Any]) -> Record:
    edits = [
        {"step": record.step, "part": part, "fingerprint": digest.rpartition("+")[2]}
        for part, digest in config["code"].items()
        if record.config.get("code", {}).get(part, digest) != digest
    ]
    kept = {name: getattr(record, name) for name in ("step", "train_seconds", "chosen", "saved")}
    return Record(config, **kept, code_changes=record.code_changes + edits, versions=_versions())


def _write_launch(job: Job) -> None:
    if job.extends:
        return
    folder = job.folder.path / ".hydra"
    with writing(folder):
        folder.mkdir(exist_ok=True)
        for name, contents in (("config", job.config), ("overrides", job.overrides)):
            text = yaml.dump(contents, Dumper=yaml.CSafeDumper, sort_keys=False)
            (folder / f"{name}.yaml").write_text(text, "utf-8")


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def record_ending(folder: RunFolder, record: Record, error: BaseException) -> None:
    record.status = "failed" if isinstance(error, Exception) else "interrupted"
    if record.status == "failed":
        record.error = str(error) if isinstance(error, UserError) else repr(error)
    # On a full disk this fails too, and the first error is the one to report.
    with suppress(UserError):
        folder.write_record(record)


@contextmanager
def _recording(folder: RunFolder, record: Record, now: bool = True) -> Iterator[None]:
    if now:
        folder.write_record(record)
    try:
        yield
    except BaseException as error:
        record_ending(folder, record, error)
        raise
