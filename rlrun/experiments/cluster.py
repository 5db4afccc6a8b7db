"""Running jobs through submitit: on Slurm, or with its local stand-in."""

import math
import signal
import time
from collections.abc import Iterator, Sequence
from typing import Any

from rlrun.errors import UserError, require_extra
from rlrun.experiments.worker import Outcome, attempt
from rlrun.process import Stopped, StopRequest
from rlrun.runs.plan import Plan
from rlrun.training.job import Job
from rlrun.training.machine import check_memory, memory_bytes
from rlrun.training.spec import RunSpec

# submitit takes the rest only under a prefix, such as slurm_.
COMMON_KEYS = {"name", "nodes", "timeout_min", "mem_gb", "stderr_to_stdout"}
COMMON_KEYS |= {"cpus_per_task", "gpus_per_node", "tasks_per_node"}
GPU_KEYS = ("gpus_per_node", "gpus_per_task", "gres")
MEMORY_KEYS = ("mem_gb", "mem_per_cpu", "mem_per_gpu")
HEADROOM = 1.25
# By default Slurm allows 1,001 jobs in an array, and 10,000 in the queue that all its users share.
MOST_IN_ARRAY, MOST_QUEUED = 1000, 5000
SECONDS_TO_BE_KILLED = 60  # Slurm's SIGKILL follows its SIGTERM by 30, unless it grants more time.


class Requeued:
    """A job that is pre-empted, or runs out of time, saves and is then submitted again."""

    def __call__(self, job: Job) -> Outcome:
        while True:
            try:
                return attempt(job)
            except Stopped as stop:
                if stop.args[0] != signal.SIGTERM:
                    raise
            # Only the signal that follows makes submitit queue the job again, so stay to hear it.
            time.sleep(SECONDS_TO_BE_KILLED)

    def checkpoint(self, job: Job) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


class Cluster:
    def __init__(self, plan: Plan) -> None:
        require_extra("slurm", "submitit", "This launcher")
        self._path = plan.path
        self._asked = {key: value for key, value in plan.launcher.items() if value is not None}

    def check(self, spec: RunSpec) -> None:
        """Against what the job asks for. This machine may be only a login node."""
        asked = self._asked
        if "mem_gb" in asked:
            check_memory(spec, asked["mem_gb"] * 2**30, "that hydra.launcher.mem_gb asks for")
        if asked.get("cpus_per_task", math.inf) < spec.config.threads:
            raise UserError(
                f"threads={spec.config.threads} is more than hydra.launcher.cpus_per_task."
            )
        if spec.config.device.startswith("cuda") and asked.get("gpus_per_node") == 0:
            raise UserError("device=cuda needs a GPU, and hydra.launcher.gpus_per_node is 0.")

    def parameters(self, specs: Sequence[RunSpec]) -> dict[str, Any]:
        """Whatever was not asked for is what the jobs need."""
        needs = {}
        if "cpus_per_gpu" not in self._asked:
            needs["cpus_per_task"] = max(spec.config.threads for spec in specs)
        if not self._asked.keys() & MEMORY_KEYS:
            needs["mem_gb"] = 1 + math.ceil(HEADROOM * max(map(memory_bytes, specs)) / 2**30)
        if not self._asked.keys() & GPU_KEYS and any("cuda" in s.config.device for s in specs):
            needs["gpus_per_node"] = 1
        return needs | self._asked

    def _submit(self, jobs: Sequence[Job], share: float) -> list[Any]:
        """As one array, which is this share of the jobs in the queue."""
        import submitit

        given = self.parameters([job.spec for job in jobs])
        if "array_parallelism" in given:
            given["array_parallelism"] = max(1, int(share * given["array_parallelism"]))
        cluster = given.pop("cluster")
        folder = given.pop("submitit_folder", None) or self._path / ".submitit/%j"
        named = {key if key in COMMON_KEYS else f"{cluster}_{key}": v for key, v in given.items()}
        timeouts = {key: named.pop(key) for key in list(named) if key.endswith("max_num_timeout")}
        try:
            executor = submitit.AutoExecutor(folder, cluster, **timeouts)
            executor.update_parameters(**named)
            return executor.map_array(Requeued(), jobs)
        except (RuntimeError, NameError, ValueError, AssertionError) as error:
            raise UserError(f"The jobs could not be submitted: {error}") from None

    def run(self, jobs: Sequence[Job], stop: StopRequest) -> Iterator[tuple[Job, Outcome] | None]:
        """A signal ends only the waiting."""
        unsent, queued = list(jobs), dict[Any, Job]()
        while (unsent or queued) and not stop.number:
            if unsent and len(queued) + MOST_IN_ARRAY <= MOST_QUEUED:
                array, unsent = unsent[:MOST_IN_ARRAY], unsent[MOST_IN_ARRAY:]
                share = len(array) / min(len(jobs), MOST_QUEUED)
                queued.update(zip(self._submit(array, share), array, strict=True))
            for submitted in [each for each in queued if each.done()]:
                try:
                    outcome = submitted.result()
                except RuntimeError:
                    log = submitted.paths.stderr
                    outcome = Outcome(error=f"It ended without a result. See {log}")
                yield queued.pop(submitted), outcome
            yield None
            time.sleep(0.3)

    def close(self) -> None:
        pass
