"""Running jobs in processes on this machine. One that dies takes only its own job with it."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from multiprocessing import connection
from typing import Any

from joblib import cpu_count

from rlrun.errors import UserError
from rlrun.experiments.worker import Outcome, attempt
from rlrun.process import StopRequest, how_it_ended, worker_context
from rlrun.training.job import Job
from rlrun.training.machine import check_machine, gpu_bytes, memory_bytes, memory_free
from rlrun.training.signals import PATIENT, handling_stops
from rlrun.training.spec import RunSpec

SECONDS_TO_SAVE = 15


class Worker:
    def __init__(self, gpu: int | None) -> None:
        context = worker_context()
        self.pipe, theirs = context.Pipe()
        # The worker saves and leaves when this closes, as it does if this process dies.
        watched, self.lifeline = context.Pipe(duplex=False)
        self.process = context.Process(target=_work, args=(theirs, watched, gpu))
        self.process.start()
        self.gpu = gpu
        self.job: Job | None = None

    def has_ended_its_job(self) -> bool:
        """A simulator that it started may outlive it, holding its pipe and its sentinel open."""
        return not self.process.is_alive() or bool(connection.wait([self.pipe], timeout=0))

    def outcome(self, stopping: bool) -> Outcome:
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        self.process.join()
        return Outcome(error=None if stopping else f"Its process {how_it_ended(self.process)}.")


class Pool:
    def __init__(self, n_jobs: Any) -> None:
        if type(n_jobs) is not int or not n_jobs:
            raise UserError(f"hydra.launcher.n_jobs must be a count, or -1 to fit, not {n_jobs!r}.")
        self._n_jobs = n_jobs
        self._workers: list[Worker] = []

    def check(self, spec: RunSpec) -> None:
        check_machine(spec)

    def run(self, jobs: Sequence[Job], stop: StopRequest) -> Iterator[tuple[Job, Outcome] | None]:
        queue, workers = list(reversed(jobs)), self._workers
        places = self._places([job.spec for job in jobs]) if jobs else []
        workers += map(Worker, places[len(workers) :])
        while True:
            for index, worker in enumerate(workers):
                if stop.number:
                    worker.lifeline.close()
                elif queue and not worker.job:
                    if not worker.process.is_alive():
                        worker = workers[index] = Worker(worker.gpu)
                    worker.job = queue.pop()
                    with suppress(OSError):  # It has just died, as the wait below will find.
                        worker.pipe.send((worker.job, max(1, cpu_count() // len(workers))))
            if not (busy := [worker for worker in workers if worker.job]):
                return
            connection.wait([worker.pipe for worker in busy], timeout=0.2)
            for worker in busy:
                if (job := worker.job) and worker.has_ended_its_job():
                    worker.job = None
                    yield job, worker.outcome(stopping=bool(stop.number))
            yield None

    def close(self) -> None:
        """Every job has ended or been given up by now, so there is nothing left to save."""
        for worker in self._workers:
            worker.process.kill()
            worker.process.join()

    def _places(self, specs: Sequence[RunSpec]) -> list[int | None]:
        """For each worker that there is room for, its GPU if it needs one."""
        by_cores = (cpu_count() + 1 + self._n_jobs) // max(spec.config.threads for spec in specs)
        by_memory = memory_free() // max(map(memory_bytes, specs)) + len(self._workers)
        gpus = gpu_places(specs)
        fitted = min(by_cores, by_memory, len(gpus) or by_cores)
        count = min(len(specs), self._n_jobs if self._n_jobs > 0 else max(1, fitted))
        return [gpus[index % len(gpus)] if gpus else None for index in range(count)]


def gpu_places(specs: Sequence[RunSpec]) -> list[int]:
    """The GPUs in turn, each as many times as its free memory holds a job."""
    on_gpu = [spec for spec in specs if spec.architecture.wants_cuda(spec.config.device)]
    if not on_gpu:
        return []
    import torch  # Takes a second.

    need, gpus = max(map(gpu_bytes, on_gpu)), range(torch.cuda.device_count())
    rooms = [[gpu] * (torch.cuda.mem_get_info(gpu)[0] // need) for gpu in gpus]
    return [gpu for turn in zip_longest(*rooms) for gpu in turn if gpu is not None] or [*gpus[:1]]


def _work(pipe: connection.Connection, lifeline: connection.Connection, gpu: int | None) -> None:
    def leave_with_the_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        signal.raise_signal(PATIENT or signal.SIGINT)
        time.sleep(SECONDS_TO_SAVE)
        os._exit(1)  # The environment hangs.

    def leave(number: int, frame: object) -> None:
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError), handling_stops(leave):
        threading.Thread(target=leave_with_the_parent, daemon=True).start()
        if gpu is not None:
            import torch

            torch.cuda.set_device(gpu)
        while True:
            job, cores = pipe.recv()
            os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # Its share, which `cpu_count` heeds.
            pipe.send(attempt(job))
    os._exit(0)  # Threads that an environment left behind must not keep this process.
