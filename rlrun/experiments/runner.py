"""The one runner: it carries out the jobs of a grid, a search or a resume, here or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from time import monotonic
from typing import Any

from rlrun.config import differences
from rlrun.errors import UserError
from rlrun.experiments.cluster import Cluster
from rlrun.experiments.pool import Pool
from rlrun.experiments.worker import Outcome
from rlrun.runs.folder import Record
from rlrun.runs.plan import Plan
from rlrun.training.job import Job, record_ending
from rlrun.training.signals import deferring_stops

POLL_SECONDS = 1.0

Progress = Callable[[int, int, int, int], None]  # Steps and their total, then jobs and theirs.


class Runner:
    def __init__(self, plan: Plan, progress: Progress = lambda *_: None) -> None:
        self._plan, self.progress = plan, progress
        # Each `check`s that a job could run there. `run` gives jobs as they end, and None between.
        on_cluster = "cluster" in plan.launcher
        self._backend = Cluster(plan) if on_cluster else Pool(plan.launcher.get("n_jobs", 1))
        self.check = self._backend.check
        self.failures: dict[Any, str] = {}  # By folder.

    def running(self) -> AbstractContextManager[object]:
        """Workers are kept from one call of `run` to the next."""
        return closing(self._backend)

    def run(self, jobs: Sequence[Job]) -> list[float | None]:
        """Each job's score, or None if it failed. A signal saves the jobs and raises Stopped."""
        self._plan.write()
        scores = {job.folder: _finished_score(job) for job in jobs}
        waiting = {job.folder: job for job in jobs if scores[job.folder] is None}
        total, polled_at = sum(map(_length, jobs)), monotonic()
        with deferring_stops() as stop:
            for ended in self._backend.run(list(waiting.values()), stop):
                if ended:
                    job, outcome = ended
                    scores[job.folder] = outcome.score
                    self._note_ending(waiting.pop(job.folder), outcome)
                if monotonic() - polled_at >= POLL_SECONDS:
                    left = sum(_length(job) - _step(job) for job in waiting.values())
                    self.progress(total - left, total, len(jobs) - len(waiting), len(jobs))
                    polled_at = monotonic()
            stop.check()
        return [scores[job.folder] for job in jobs]

    def _note_ending(self, job: Job, outcome: Outcome) -> None:
        if outcome.score is not None:
            return
        if outcome.error:
            self.failures[job.folder] = outcome.error
        # A process that dies, or is killed for hanging, cannot say so itself.
        with suppress(UserError), job.folder.locked():
            found = _record(job)
            record = found or Record(job.config, chosen=job.chosen)
            if record.status == "running" and (found or outcome.error):
                error = UserError(outcome.error) if outcome.error else KeyboardInterrupt()
                record_ending(job.folder, record, error)


def _length(job: Job) -> int:
    return job.spec.config.schedule.total_steps


def _record(job: Job) -> Record | None:
    return job.folder.read_record() if job.folder.holds_run() else None


def _step(job: Job) -> int:
    with suppress(UserError):
        return job.folder.read_record().step
    return 0


def _finished_score(job: Job) -> float | None:
    record = _record(job)
    if record and record.status == "finished" and not differences(record.config, job.config):
        return record.final_return
    return None
