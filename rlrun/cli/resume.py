"""Finish or extend a run, every unfinished run of a sweep, or a search."""

import argparse
from pathlib import Path

from rlrun.cli import reporting
from rlrun.cli.paths import add_words_argument, named_or_newest, path_and_changes
from rlrun.experiments.composing import Composer
from rlrun.experiments.launch import Launch
from rlrun.experiments.resuming import CHANGEABLE, plan_for, unfinished_jobs
from rlrun.experiments.runner import Runner
from rlrun.training.job import ACCEPT_EDITS

LAUNCHER = "hydra.launcher."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_words_argument(parser, "a run or a sweep", f"{', '.join(CHANGEABLE)} or {LAUNCHER}KEY")
    parser.add_argument(
        ACCEPT_EDITS,
        action="store_true",
        help="go on though your code has changed, and record that",
    )


def run(args: argparse.Namespace) -> None:
    named, changes = path_and_changes(args.words)
    path, group = named_or_newest(named), changes.pop("hydra/launcher", None)
    amended = {
        k.removeprefix(LAUNCHER): changes.pop(k) for k in list(changes) if k.startswith(LAUNCHER)
    }
    launcher = Launch([f"hydra/launcher={group}"]).hydra("launcher") if group else None
    plan = plan_for(path, launcher, amended)
    if plan.search and not changes:
        folders, name = map(Path, plan.search["config_folders"]), plan.search["config_name"]
        reporting.run_search(Launch(plan.search["overrides"], Composer(list(folders), name)), plan)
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
