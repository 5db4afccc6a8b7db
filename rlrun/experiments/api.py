"""Training one run in this process: `rlrun.train`, and the command line without -m."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from rlrun.errors import UserError, suggest
from rlrun.experiments.launch import Launch
from rlrun.experiments.sweep import plan_run
from rlrun.randomness import globals_put_back
from rlrun.runs.folder import FIGURE_NAME, Record, RunFolder, Table
from rlrun.training.job import Job, run_job
from rlrun.training.observer import Observer
from rlrun.training.spec import FACTORY_KEYS, Factories

if TYPE_CHECKING:
    import pandas as pd

    from rlrun.policies.policy import Policy

Callback = Callable[[dict[str, Any]], object]

# A run seeds the process's global generators and sets its threads, so runs take turns.
_one_at_a_time = RLock()


@dataclass
class Run:
    """A finished run."""

    path: Path
    record: Record
    network: Callable[..., Any] | None = None

    def __repr__(self) -> str:
        return f"Run(path={str(self.path)!r}, score={self.score:.4g})"

    @property
    def score(self) -> float:
        """The mean return of its last evaluation."""
        assert self.record.final_return is not None
        return self.record.final_return

    def table(self, name: Table) -> pd.DataFrame:
        from rlrun.runs.tables import read_table

        if name not in get_args(Table):
            raise UserError(f"There is no table {name}. {suggest(name, get_args(Table))}")
        return read_table(RunFolder(self.path).table(name))

    def policy(self, checkpoint: str = "last") -> Policy:
        from rlrun.policies.policy import Policy, checkpoint_file

        return Policy.load(checkpoint_file(self.path, checkpoint), self.network)


def carry_out(job: Job, observer: Observer) -> Run:
    record = run_job(job, observer)
    from rlrun.analysis.figures import Plot, save_figure

    path = job.folder.path
    save_figure([path], Plot(), path / FIGURE_NAME, observer.note)
    return Run(path, record, job.spec.module())


class _Calling(Observer):
    def __init__(self, callback: Callback | None) -> None:
        self._callback = callback

    def evaluated(self, row: dict[str, Any]) -> bool:
        with globals_put_back():  # What the callback draws must not change the run.
            answer = self._callback and self._callback(dict(row))
        return isinstance(answer, bool | np.bool_) and bool(answer)


def train(
    overrides: Sequence[str],
    factories: Factories,
    folder: Path | None,
    callback: Callback | None,
    accept_edits: bool,
) -> Run:
    keys = dict(zip(FACTORY_KEYS, factories, strict=True))
    named = [f"{key}='{_name_of(key, factory)}'" for key, factory in keys.items() if factory]
    for word in overrides:
        if keys.get(key := word.partition("=")[0]):
            raise UserError(f"{key} is given twice: as {word}, and as a factory. Give one.")
    with _one_at_a_time, globals_put_back(), ExitStack() as stack:
        stack.callback(sys.path.__setitem__, slice(None), list(sys.path))
        job = plan_run(Launch([*overrides, *named], factories=factories), folder)
        job.accepts_edits = accept_edits
        observer = _Calling(callback)
        run = carry_out(job, observer)
    for note in run.record.notes:
        observer.note(note)
    return run


def _name_of(key: str, factory: Any) -> str:
    if not callable(factory):
        argument = Factories._fields[FACTORY_KEYS.index(key)]
        raise UserError(f"{argument}= takes a class or a function, not {factory!r}.")
    named = getattr(factory, "func", factory)
    name = getattr(named, "__name__", type(named).__name__)
    module = sys.modules.get(getattr(named, "__module__", ""))
    # Only what the command line could import by itself goes by its module's name.
    return f"{named.__module__ if getattr(module, name, None) is factory else '__main__'}:{name}"
