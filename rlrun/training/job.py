"""One job: claim a folder, train in it from wherever it got to, and record how that ended."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

import yaml

from rlrun.config import INCIDENTAL_KEYS, differences, experiment, flatten
from rlrun.errors import UserError, command_line, exits_as_errors
from rlrun.runs.files import writing
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.migrations import UNKNOWN_CODE
from rlrun.training import budget
from rlrun.training.machine import check_machine
from rlrun.training.observer import Observer
from rlrun.training.signals import deferring_stops
from rlrun.training.spec import RunSpec, make_spec
from rlrun.training.timing import forecast

PACKAGES = ("rlrun", "torch", "numpy", "numba", "scipy", "gymnasium", "hydra-core")
ACCEPT_EDITS = "--accept-edits"


@dataclass
class Job:
    folder: RunFolder
    spec: RunSpec
    overrides: list[str] = field(default_factory=list)
    chosen: dict[str, str] | None = None
    extends: bool = False  # The caller vouches for any difference from the folder's own config.
    words_decide: bool = False  # The config follows from `chosen` and rlrun's defaults alone.
    accepts_edits: bool = False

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
    record = folder.read_record()
    if job.extends:
        return
    if _moves(record.config, job.config) and _is_same_launch(job, record):
        _go_on_as_it_began(job, record)
        return
    saved, wanted = record.config, job.config
    before, after = experiment(saved), experiment(wanted)
    changed = differences(saved, wanted)
    if settings := [key for key in changed if not key.startswith("code.")]:
        listed = "; ".join(f"{key} is {before.get(key)}, not {after.get(key)}" for key in settings)
        raise UserError(
            f"{folder.path} holds another experiment, where {listed}.\n"
            "Choose another folder, or continue that run with rlrun resume."
        )
    keep_code(job, saved)


def _is_same_launch(job: Job, record: Record) -> bool:
    """Apart from its length, and from what is incidental."""
    if not job.words_decide or record.chosen is None or job.chosen is None:
        return False
    keys = record.chosen.keys() | job.chosen.keys()
    differing = {key for key in keys if record.chosen.get(key) != job.chosen.get(key)}
    return differing <= {*INCIDENTAL_KEYS, *(job.chosen.keys() & budget.LENGTH_KEYS)}


def _go_on_as_it_began(job: Job, record: Record) -> None:
    """Defaults may have changed since, or `schedule.minutes` may have picked other steps."""
    values, before, now = dict(flatten(job.config)), record.chosen or {}, job.chosen or {}
    lengths = [key for key in budget.LENGTH_KEYS if before.get(key) != now.get(key)]
    changes = {key: values[key] for key in (*INCIDENTAL_KEYS, *lengths)}
    job.spec = make_spec(budget.changed(record, changes, job.folder.path), job.spec.factories)
    keep_code(job, record.config)


def keep_code(job: Job, saved: dict[str, Any]) -> None:
    """A run that goes on over an edit is neither code's own, so it takes both fingerprints."""
    code, path = job.spec.config.code, job.folder.path
    for part, was in saved.get("code", {}).items():
        digest = code.get(part, "").rpartition("+")[2]
        is_same = was.endswith((digest, UNKNOWN_CODE)) or (part == "init_from" and job.extends)
        if not (is_same or job.accepts_edits):
            what = "policy in init_from" if part == "init_from" else f"code of the {part}"
            remedy = command_line("resume", path, ACCEPT_EDITS)
            raise UserError(
                f"The {what} has changed since {path} was trained. Start a new run, or go on "
                f"with: {'accept_edits=True' if any(job.spec.factories) else remedy}"
            )
        code[part] = was if is_same else f"{was}+{digest}"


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
        record.chosen = record.chosen if job.extends else job.chosen
        if warning := forecast(job.spec, job.spec.config.schedule.total_steps - record.step):
            observer.note(warning)
        elif is_new and (minutes := job.spec.config.schedule.minutes):
            total = job.spec.config.schedule.total_steps
            observer.note(
                f"{total:,} steps fit in {minutes:g} minutes. To repeat this run exactly, give "
                f"schedule.total_steps={total} in place of schedule.minutes."
            )
        _write_launch(job)

        # An existing run that cannot be opened keeps the record that it has.
        with _recording(folder, record) if is_new else nullcontext(), exits_as_errors():
            from rlrun.training.trainer import Trainer  # Loads torch, which takes a second.

            trainer = Trainer(job.spec, folder, record, observer, stop)
        with _recording(folder, record, now=not is_new), exits_as_errors():
            trainer.train()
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
    record.stopped_by = None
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
