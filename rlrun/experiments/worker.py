"""One job of a sweep, in the process that runs it."""

import gc
import sys
import traceback
from typing import NamedTuple

from rlrun.errors import UserError
from rlrun.process import set_up_process
from rlrun.training.job import Job, run_job
from rlrun.training.observer import Observer


class Outcome(NamedTuple):
    """With neither, the job was stopped."""

    score: float | None = None
    error: str | None = None


def attempt(job: Job) -> Outcome:
    """A failure must not end the sweep."""
    set_up_process()
    try:
        return Outcome(run_job(job, Observer()).final_return)
    except UserError as error:
        return Outcome(error=str(error))
    except Exception as error:
        print(f"{job.folder.path}:\n{traceback.format_exc()}", file=sys.stderr, flush=True)
        return Outcome(error=repr(error))
    finally:
        gc.collect(1)  # A replay must not wait in a reference cycle while the next one fills.
