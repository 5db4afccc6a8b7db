"""One job of a sweep, in the process that runs it."""

import atexit
import gc
import math
import signal
import sys
import traceback
from collections.abc import Callable
from functools import cache
from multiprocessing import parent_process

from rlrun.cli.main import COLLECT_EVERY
from rlrun.errors import UserError
from rlrun.runs.folder import RunFolder
from rlrun.training.job import run_job
from rlrun.training.signals import StopRequest
from rlrun.training.spec import RunSpec


class Quiet:
    """The sweep's display reads progress from the jobs' folders, wherever they run."""

    def progress(self, step: int, recent_return: float | None) -> None:
        pass

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


@cache
def _set_up_worker() -> StopRequest:
    """A pool's worker must outlive a signal, or the pool would kill the others as they save."""
    request = StopRequest()
    if parent_process():
        gc.set_threshold(COLLECT_EVERY)
        atexit.register(gc.freeze)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, frame: setattr(request, "number", received))
    return request


def sweep_job(plan: Callable[[], RunSpec], folder: RunFolder, extend: bool = False) -> float:
    """Gives the final score. A failure, which must not end the sweep, scores minus infinity."""
    _set_up_worker().check()
    try:
        score = run_job(plan(), folder, Quiet(), extend).final_return
    except Exception as error:
        cause = error if isinstance(error, UserError) else f"\n{traceback.format_exc()}"
        print(f"{folder.path}: {cause}", file=sys.stderr, flush=True)
        score = None
    return -math.inf if score is None else score
