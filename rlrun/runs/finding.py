"""Finding runs and sweeps under a path."""

import os
from collections.abc import Iterator
from pathlib import Path

from rlrun.errors import UserError
from rlrun.runs.folder import RECORD_NAME, RunFolder
from rlrun.runs.plan import PLAN_NAME, Plan, Planned

OUTPUTS = Path("outputs")


def _marked_folders(path: Path) -> Iterator[tuple[Path, str]]:
    """Each run and sweep at or below a path, with the name of the file that marks it as one."""
    for folder, children, files in os.walk(path, followlinks=True):
        here = Path(folder)
        # A link back up the tree would never end.
        children[:] = sorted(
            (c for c in children if not here.resolve().is_relative_to((here / c).resolve())),
            key=lambda name: (len(name), name) if name.isdigit() else (0, name),
        )
        if RECORD_NAME in files:
            children[:] = [c for c in children if c not in ("checkpoints", ".hydra")]
            yield here, RECORD_NAME
        if PLAN_NAME in files:
            yield here, PLAN_NAME


def find_runs(path: Path) -> tuple[list[RunFolder], dict[RunFolder, Planned]]:
    """The runs at or below a path, and the planned jobs of sweeps there that never started."""
    if not path.is_dir():
        raise UserError(f"{path} is not a folder. Name a run's folder, or one above runs.")
    marked = list(_marked_folders(path))
    runs = [RunFolder(folder) for folder, mark in marked if mark == RECORD_NAME]
    plans = (Plan.read(folder).jobs for folder, mark in marked if mark == PLAN_NAME)
    waiting = {run: job for plan in plans for run, job in plan.items() if not run.holds_run()}
    if not runs and not waiting:
        raise UserError(f"{path} holds no runs: there is no {RECORD_NAME} in or below it.")
    return runs, waiting


def newest_first(path: Path) -> list[Path]:
    """The sweeps below a path, and the runs that are in none, by when they were last written to."""
    marked = list(_marked_folders(path))
    sweeps = {folder for folder, mark in marked if mark == PLAN_NAME and folder != path}
    if not marked:
        raise UserError(f"There are no runs under {path}/. Train one with: rlrun env=puckworld")
    written: dict[Path, int] = {}
    for folder, mark in marked:
        owner = next((above for above in reversed(folder.parents) if above in sweeps), folder)
        written[owner] = max(written.get(owner, 0), (folder / mark).stat().st_mtime_ns)
    return sorted(written, key=written.__getitem__, reverse=True)


def newest() -> Path:
    return newest_first(OUTPUTS)[0]
