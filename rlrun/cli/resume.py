"""Finish or extend a run, every unfinished run of a sweep, or a search."""

import argparse
from typing import Any

from rlrun.cli import reporting
from rlrun.cli.paths import add_words_argument, named_or_newest, path_and_changes
from rlrun.errors import UserError
from rlrun.experiments.launch import Launch
from rlrun.experiments.resuming import plan_for, unfinished_jobs
from rlrun.experiments.runner import Runner
from rlrun.experiments.search import COUNTS, recorded_launch
from rlrun.training.budget import CHANGEABLE
from rlrun.training.job import ACCEPT_EDITS

LAUNCHER, SWEEPER = "hydra.launcher.", "hydra.sweeper."
SEARCH_KEYS = [SWEEPER + key for key in COUNTS]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    keys = ", ".join([*CHANGEABLE, *SEARCH_KEYS])
    add_words_argument(parser, "a run or a sweep", f"{keys} or {LAUNCHER}KEY")
    parser.add_argument(
        ACCEPT_EDITS,
        action="store_true",
        help="go on though your code has changed, and record that",
    )


def run(args: argparse.Namespace) -> None:
    named, changes = path_and_changes(args.words)
    path, group = named_or_newest(named), changes.pop("hydra/launcher", None)
    amended, counts = _taken(changes, LAUNCHER), _taken(changes, SWEEPER)
    launcher = Launch([f"hydra/launcher={group}"]).hydra("launcher") if group else None
    plan = plan_for(path, launcher, amended)
    if counts and (changes or not plan.search or counts.keys() - COUNTS):
        raise UserError(
            f"Only a search's own folder takes {SWEEPER}KEY. It takes {', '.join(SEARCH_KEYS)}, "
            "and no setting of its runs beside them."
        )
    if plan.search and not changes:
        plan.search |= counts
        reporting.run_search(recorded_launch(plan.search), plan)
        return
    jobs = unfinished_jobs(path, changes, args.accept_edits)
    if not jobs:
        print(f"{path} is already finished. To train on, add schedule.total_steps=N")
    elif [job.folder.path for job in jobs] == [path] and "cluster" not in plan.launcher:
        reporting.train_one(jobs[0])
    else:
        runner = Runner(plan)
        for job in jobs:
            runner.check(job.spec)
        reporting.run_sweep(plan, runner, jobs)


def _taken(changes: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {k.removeprefix(prefix): changes.pop(k) for k in list(changes) if k.startswith(prefix)}
