"""Turning a launch into jobs, each checked before the first one starts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from rlrun.config import experiment
from rlrun.errors import UserError
from rlrun.experiments.idle_keys import check_all_used
from rlrun.experiments.launch import Launch
from rlrun.experiments.overrides import Picks, words_of
from rlrun.experiments.runner import Runner
from rlrun.runs.folder import RunFolder
from rlrun.runs.plan import Plan, Planned
from rlrun.training.job import Job, check_folder
from rlrun.training.machine import check_machine

CONFIRMING = "confirm"  # The folder of the runs that check a search's result.


def plan_run(launch: Launch, folder: Path | None = None) -> Job:
    job = launch.job(launch.single_picks(), folder or launch.folder("run"))
    check_all_used([job])
    check_machine(job.spec)
    return job


def open_plan(launch: Launch) -> Plan:
    path = launch.folder("sweep")
    if RunFolder(path).holds_run():
        raise UserError(f"{path} holds a single run. Choose another hydra.sweep.dir")
    plan = Plan.read(path) if Plan.exists(path) else Plan(path)
    plan.launcher = launch.hydra("launcher") or {}
    return plan


def plan_jobs(
    launch: Launch,
    plan: Plan,
    runner: Runner,
    grid: Iterable[Picks],
    make_job: Callable[[Picks, Path], Job] | None = None,
    within: str = "",
    first: int = 0,
) -> list[Job]:
    """A job that the folder's plan already has keeps its place. New ones take the next numbers.

    `first` is how many of the plan's jobs are spoken for: a search may try the same values twice.
    """
    jobs: list[Job] = []
    earlier: dict[str, list[RunFolder]] = defaultdict(list)
    confirming = plan.path / CONFIRMING
    planned = [f for f in plan.jobs if f.path.is_relative_to(confirming) == (within == CONFIRMING)]
    for folder in planned[first:]:
        earlier[_identity(plan.jobs[folder].config)].append(folder)
    numbers = count(len(planned))
    for picks in grid:
        try:
            job = (make_job or launch.job)(picks, plan.path)
            runner.check(job.spec)
            if same := earlier.get(_identity(job.config)):
                job.folder = same.pop(0)
            else:
                job.folder = RunFolder(plan.path / within / launch.subfolder(picks, next(numbers)))
                _check_place(job.folder, plan)
            check_folder(job)
        except UserError as error:
            words = " ".join(words_of(picks))
            raise UserError(f"{error}\nNo job was started. This one is: {words}") from None
        plan.jobs[job.folder] = Planned(job.config, job.chosen)
        jobs.append(job)
    if not plan.search:  # Whose trials may each leave a different key idle.
        check_all_used(jobs)
    return jobs


def _identity(config: dict) -> str:
    """Without the code, so that a job whose code has changed is found, and refused."""
    settings = {key: value for key, value in experiment(config).items() if key[:5] != "code."}
    if minutes := config["schedule"]["minutes"]:  # The steps that fit differ at each launch.
        settings |= dict.fromkeys(["schedule.total_steps", *config["derived"]], minutes)
    return repr(sorted(settings.items()))


def _check_place(folder: RunFolder, plan: Plan) -> None:
    if folder in plan.jobs:
        raise UserError(f"Two jobs would share {folder.path}. Change hydra.sweep.subdir")
    if plan.path.resolve() not in folder.path.resolve().parents:
        raise UserError(f"{folder.path} is not within {plan.path}. Change hydra.sweep.subdir")
