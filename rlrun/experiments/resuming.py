"""The jobs that finish or extend what is in a folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlrun.config import INCIDENTAL_KEYS, Config, flatten, set_value
from rlrun.errors import UserError, suggest
from rlrun.runs.finding import find_runs
from rlrun.runs.folder import RunFolder
from rlrun.runs.plan import Plan
from rlrun.training.job import Job, continued_code
from rlrun.training.spec import SpecMaker
from rlrun.validation import parse_config

LENGTH_KEYS = ("schedule.total_steps", "schedule.max_episodes")
CHANGEABLE = (*LENGTH_KEYS, *INCIDENTAL_KEYS)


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
    make_spec, jobs = SpecMaker(), []
    for folder in runs:
        record = folder.read_record()
        before, after = parse_config(record.config), _changed(record.config, changes)
        if after.schedule.total_steps < min(record.step, before.schedule.total_steps):
            raise UserError(
                f"schedule.total_steps={after.schedule.total_steps} is behind {folder.path}, "
                f"which has reached step {record.step}. Give a larger number."
            )
        lengths = [(c.schedule.total_steps, c.schedule.max_episodes) for c in (before, after)]
        if record.status != "finished" or lengths[0] != lengths[1]:
            spec = make_spec(after)
            saved = record.config if record.saved or not accept_edits else {}  # Or it starts over.
            spec.config.code = continued_code(saved, spec.config.code, folder, accept_edits)
            jobs.append(Job(folder, spec, chosen=record.chosen, extends=True))
    for folder, planned in waiting.items():
        spec = make_spec(_changed(planned.config, changes))
        continued_code(planned.config, spec.config.code, folder, accept_edits)
        jobs.append(Job(folder, spec, chosen=planned.chosen, extends=True))
    return jobs


def _changed(saved: dict[str, Any], changes: Mapping[str, Any]) -> Config:
    values = asdict(parse_config(saved))
    # An episode limit that is left in place would end the extension where it starts.
    if "schedule.total_steps" in changes:
        values["schedule"]["max_episodes"] = None
    for key, value in changes.items():
        set_value(values, key, value)
    return parse_config(values)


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
