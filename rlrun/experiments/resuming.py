"""The jobs that finish or extend what is in a folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlrun.adapters.importing import load_function
from rlrun.config import Config, flatten
from rlrun.errors import UserError, suggest
from rlrun.runs.finding import find_runs
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.plan import Plan
from rlrun.training.budget import CHANGEABLE, changed
from rlrun.training.job import Job, keep_code
from rlrun.training.spec import SpecMaker
from rlrun.validation import parse_config


def unfinished_jobs(path: Path, changes: Mapping[str, Any], accept_edits: bool) -> list[Job]:
    for key in changes.keys() - CHANGEABLE:
        known = dict(flatten(asdict(Config())))
        if key in known or "." not in key or ".kwargs." in key:
            raise UserError(
                f"Changing {key} would make this another experiment. Start a new run for that; "
                f"resume can change only {', '.join(CHANGEABLE)}."
            )
        raise UserError(f"There is no setting {key}. {suggest(key, known)}")
    runs, waiting = find_runs(path)
    make_spec, jobs = SpecMaker(), list[Job]()

    def add(folder: RunFolder, record: Record, config: Config, saved: dict[str, Any]) -> None:
        functions = {"agent.guide": config.agent.guide, "env.opponent": config.env.opponent}
        for key, named in functions.items():
            if named and ":" in named and not Path(named).exists():
                load_function(named, key, own_only=True)
        job = Job(
            folder, make_spec(config), [], record.chosen, extends=True, accepts_edits=accept_edits
        )
        keep_code(job, saved)
        jobs.append(job)

    for folder in runs:
        record = folder.read_record()
        before, after = parse_config(record.config), changed(record, changes, folder.path)
        lengths = [(c.schedule.total_steps, c.schedule.max_episodes) for c in (before, after)]
        if record.status != "finished" or lengths[0] != lengths[1]:
            starts_over = accept_edits and not record.saved
            add(folder, record, after, {} if starts_over else record.config)
    for folder, planned in waiting.items():
        record = Record(planned.config, chosen=planned.chosen)
        after = changed(record, changes, folder.path)
        add(folder, record, after, {} if accept_edits else record.config)
    return jobs


def plan_for(path: Path, launcher: dict[str, Any] | None, changes: Mapping[str, Any]) -> Plan:
    """The sweep's own, with its launcher, which `launcher` replaces and `changes` amends."""
    inside = next((p for p in (path, path.parent) if Plan.exists(p)), None)
    plan = Plan(path, launcher={"n_jobs": -1}, is_kept=False)
    if inside == path:
        plan = Plan.read(path)
    elif inside and RunFolder(path).holds_run():
        plan.launcher = Plan.read(inside).launcher
    for key, value in {} if launcher else plan.launcher.items():
        if key not in changes and not _is_harmless(key, value):
            raise UserError(
                f"{path} was submitted with hydra.launcher.{key}={value}, which can run commands. "
                "To submit with it again, give that override to resume."
            )
    plan.launcher = (launcher or plan.launcher) | dict(changes)
    return plan


def _is_harmless(key: str, value: Any) -> bool:
    """Whether a folder's word is enough for a setting that goes into a script for sbatch."""
    if isinstance(value, str):
        return "\n" not in value and key not in ("python", "submitit_folder")
    return isinstance(value, int | float) or not value or value == {"requeue": True}
