"""A sweep's plan: every job's folder and config, written down before the first one starts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rlrun.errors import UserError
from rlrun.runs.folder import FORMAT_VERSION, RunFolder, read_json, write_json
from rlrun.runs.migrations import upgrade_config

PLAN_NAME = "sweep.json"


class Planned(NamedTuple):
    config: dict[str, Any]
    chosen: dict[str, str] | None


@dataclass
class Plan:
    path: Path
    jobs: dict[RunFolder, Planned] = field(default_factory=dict)
    launcher: dict[str, Any] = field(default_factory=lambda: {"n_jobs": -1})
    search: dict[str, Any] | None = None
    is_kept: bool = True  # False for a folder that merely holds runs.

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / PLAN_NAME).is_file()

    @classmethod
    def read(cls, path: Path) -> Plan:
        file = path / PLAN_NAME
        contents = read_json(file)
        jobs, chosen = contents.get("jobs"), contents.get("chosen", {})
        if not isinstance(jobs, dict) or not all(isinstance(job, dict) for job in jobs.values()):
            raise UserError(f"{file} is damaged: it lists no jobs.")
        plan = cls(
            path, **{key: contents[key] for key in ("launcher", "search") if key in contents}
        )
        for name, config in jobs.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise UserError(f"{file} is damaged: the job {name} is outside the sweep's folder.")
            config = upgrade_config(config, contents["format_version"])
            plan.jobs[RunFolder(path / name)] = Planned(config, chosen.get(name))
        return plan

    def write(self) -> None:
        if not self.is_kept:
            return
        named = {run.path.relative_to(self.path).as_posix(): job for run, job in self.jobs.items()}
        contents = {
            "format_version": FORMAT_VERSION,
            "launcher": self.launcher,
            "search": self.search,
        }
        contents["jobs"] = {name: job.config for name, job in named.items()}
        contents["chosen"] = {name: job.chosen for name, job in named.items()}
        write_json(self.path / PLAN_NAME, contents, indent=None)
