"""Watching over a sweep: its workers, its progress and its report."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from multiprocessing import active_children
from pathlib import Path
from threading import Event, Thread
from time import monotonic, sleep

import joblib
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError

from rlrun.cli.compare import print_table
from rlrun.cli.plot import save_default_figure
from rlrun.cli.progress import Progress
from rlrun.cli.single import resume_command, say_interrupted
from rlrun.cli.worker import sweep_job
from rlrun.config import differences
from rlrun.errors import UserError
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.search import find_runs
from rlrun.training.memory import memory_free
from rlrun.training.signals import Stopped, handling_stops
from rlrun.training.spec import RunSpec, make_spec
from rlrun.validation import parse_config

SAVE_PATIENCE_SECONDS = 30

Jobs = dict[RunFolder, RunSpec]


def finish_sweep(sweep: Path, jobs: Jobs) -> None:
    with supervising(sweep, jobs):
        joblib.Parallel(worker_count(jobs), batch_size=1)(
            joblib.delayed(sweep_job)(partial(make_spec, job.config), folder, extend=True)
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
        say_interrupted(sweep)
        raise
    _report(sweep, jobs)


def _report(sweep: Path, jobs: Jobs) -> None:
    print_table([sweep])
    with suppress(UserError):  # There may be nothing to draw, as the failures below explain.
        save_default_figure(sweep)
    print(f"Sweep folder: {sweep}", flush=True)
    records = {folder: _record(folder, jobs) for folder in jobs or find_runs(sweep)[0]}
    failures = [
        f"  {folder.path}: {record.error or 'did not finish'}"
        for folder, record in records.items()
        if record.status != "finished"
    ]
    if failures:
        heading = f"{len(failures)} of the jobs failed. Try again with: {resume_command(sweep)}"
        raise UserError("\n".join([heading, *failures]))


def _record(folder: RunFolder, jobs: Jobs) -> Record:
    """Blank for a job that has not begun, even if the run that it extends is there."""
    if folder.holds_run():
        record = folder.read_record()
        if not jobs or not differences(parse_config(record.config), jobs[folder].config):
            return record
    return Record({})


@contextmanager
def _showing_progress(sweep: Path, jobs: Jobs) -> Iterator[None]:
    done = Event()

    def poll(progress: Progress) -> None:
        records: dict[RunFolder, Record] = {}
        finished: set[RunFolder] = set()
        while not done.wait(1):
            if active_children():  # This process is idle, so load now what the report will need.
                for module in ("rlrun.analysis.figures", "scipy.stats"):
                    import_module(module)
            with suppress(UserError):  # No job has started yet.
                for folder in set(jobs or find_runs(sweep)[0]) - finished:
                    records[folder] = _record(folder, jobs)
            finished = {folder for folder in records if records[folder].status == "finished"}
            steps = sum(record.step for record in records.values())
            progress.show(steps, f"{len(finished)} of {len(jobs) or 'the'} jobs finished")

    total = sum(job.config.schedule.total_steps for job in jobs.values())
    with Progress("sweep", total or None) as progress:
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
