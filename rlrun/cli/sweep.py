"""Sweeps: a job's side in its worker, and the side that watches over them all."""

import math
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing import active_children, parent_process
from pathlib import Path
from threading import Event, Thread
from time import monotonic, sleep

import joblib
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError

from rlrun.cli.compare import print_table
from rlrun.cli.plot import save_default_figure
from rlrun.cli.progress import Progress
from rlrun.cli.single import resume_command
from rlrun.errors import UserError
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.search import find_runs
from rlrun.training.blueprint import Blueprint, draw_up
from rlrun.training.job import run_job
from rlrun.training.memory import memory_free
from rlrun.training.signals import Stopped, StopRequest, handling_stops

SAVE_PATIENCE_SECONDS = 30

Jobs = dict[RunFolder, Blueprint]


class Quiet:
    """The sweep's display reads progress from the jobs' folders, wherever they run."""

    def progress(self, step: int, recent_return: float | None) -> None:
        pass

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


@cache
def _worker_stop() -> StopRequest:
    """A pool's worker must outlive a signal, or the pool would kill the others as they save."""
    request = StopRequest()
    if parent_process():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, frame: setattr(request, "number", received))
    return request


def sweep_job(plan: Callable[[], Blueprint], folder: RunFolder, extend: bool = False) -> float:
    """Gives the final score. A failure, which must not end the sweep, scores minus infinity."""
    _worker_stop().check()
    try:
        score = run_job(plan(), folder, Quiet(), extend).final_return
    except Exception as error:
        cause = error if isinstance(error, UserError) else f"\n{traceback.format_exc()}"
        print(f"{folder.path}: {cause}", file=sys.stderr, flush=True)
        score = None
    return -math.inf if score is None else score


def finish_sweep(sweep: Path, jobs: Jobs) -> None:
    with supervising(sweep, jobs):
        joblib.Parallel(worker_count(jobs), batch_size=1)(
            joblib.delayed(sweep_job)(partial(draw_up, job.config), folder, extend=True)
            for folder, job in jobs.items()
        )


def worker_count(jobs: Jobs) -> int:
    if not jobs:
        return joblib.cpu_count()
    by_cores = joblib.cpu_count() // max(job.config.threads for job in jobs.values())
    by_memory = memory_free() // max(job.memory_bytes() for job in jobs.values())
    return max(1, min(by_cores, by_memory, len(jobs)))


@contextmanager
def supervising(sweep: Path, jobs: Jobs) -> Iterator[None]:
    """Show progress, then the results. `jobs` is empty when a sweeper picks them as it goes."""

    def stop(number: int, frame: object) -> None:
        _let_workers_save(sweep)
        raise Stopped(128 + number)

    try:
        with _showing_progress(sweep, jobs), handling_stops(stop):
            yield
    except (Stopped, KeyboardInterrupt, TerminatedWorkerError) as error:
        _kill_workers()
        if isinstance(error, TerminatedWorkerError):
            raise UserError(
                "A worker was killed, perhaps for want of memory, and that ends the pool.\n"
                f"Finish the sweep with: {resume_command(sweep)}"
            ) from None
        print(f"Interrupted. Continue with: {resume_command(sweep)}", file=sys.stderr)
        raise
    _report(sweep, jobs)


def _report(sweep: Path, jobs: Jobs) -> None:
    print_table([sweep])
    with suppress(UserError):  # There may be nothing to draw, as the failures below explain.
        save_default_figure(sweep)
    print(f"Sweep folder: {sweep}", flush=True)
    failures = []
    for folder in jobs or find_runs(sweep)[0]:
        record = folder.read_record() if folder.holds_run() else Record({})
        total = jobs[folder].config.schedule.total_steps if jobs else None
        outgrown = record.status == "finished" and total not in (None, _total_steps(record))
        if record.status != "finished" or outgrown:
            failures.append(f"  {folder.path}: {record.error or 'did not finish'}")
    if failures:
        heading = f"{len(failures)} of the jobs failed. Try again with: {resume_command(sweep)}"
        raise UserError("\n".join([heading, *failures]))


def _total_steps(record: Record) -> int:
    return record.config["schedule"]["total_steps"]


@contextmanager
def _showing_progress(sweep: Path, jobs: Jobs) -> Iterator[None]:
    done = Event()
    totals = {folder: job.config.schedule.total_steps for folder, job in jobs.items()}

    def poll(progress: Progress) -> None:
        finished: dict[RunFolder, int] = {}
        while not done.wait(1):
            steps = 0
            with suppress(UserError):  # No job has started yet.
                for folder in set(jobs or find_runs(sweep)[0]) - set(finished):
                    record = folder.read_record() if folder.holds_run() else Record({})
                    total = totals.get(folder)
                    if record.status == "finished" and total in (None, _total_steps(record)):
                        finished[folder] = total or record.step
                    else:
                        steps += record.step
            out_of = f" of {len(jobs)}" if jobs else ""
            progress.show(steps + sum(finished.values()), f"{len(finished)}{out_of} jobs finished")

    with Progress("sweep", sum(totals.values()) or None) as progress:
        poller = Thread(target=poll, args=[progress], daemon=True)
        poller.start()
        try:
            yield
        finally:
            done.set()
            poller.join()


def _let_workers_save(sweep: Path) -> None:
    """joblib kills its workers as soon as it hears of a stop, so hold that back until they save."""
    workers = active_children()
    for worker in workers:
        worker.terminate()
    deadline = monotonic() + SAVE_PATIENCE_SECONDS
    while workers and monotonic() < deadline and any(run.is_live() for run in find_runs(sweep)[0]):
        sleep(0.1)


def _kill_workers() -> None:
    for worker in active_children():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(worker.pid).kill()
