"""A sweep's plan: every job's folder and config, written down before the first one starts."""

from pathlib import Path
from typing import Any

from rlrun.errors import UserError
from rlrun.runs.folder import FORMAT_VERSION, RunFolder, read_json, write_json

PLAN_NAME = "sweep.json"

Plan = dict[RunFolder, dict[str, Any]]


def write_plan(sweep: Path, plan: Plan) -> None:
    """Jobs planned by an earlier launch into the same folder stay in the plan."""
    plan = (read_plan(sweep) if (sweep / PLAN_NAME).exists() else {}) | plan
    jobs = {run.path.relative_to(sweep).as_posix(): config for run, config in plan.items()}
    write_json(sweep / PLAN_NAME, {"format_version": FORMAT_VERSION, "jobs": jobs})


def read_plan(sweep: Path) -> Plan:
    path = sweep / PLAN_NAME
    jobs = read_json(path).get("jobs")
    if not isinstance(jobs, dict):
        raise UserError(f"{path} is damaged: it lists no jobs.")
    for name in jobs:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{path} is damaged: the job {name} is outside the sweep's folder.")
    return {RunFolder(sweep / name): config for name, config in jobs.items()}
