"""Progress: a bar on a terminal, and an occasional plain line anywhere else."""

import sys
from time import monotonic
from typing import Self

from rlrun.training.observer import Observer
from rlrun.training.timing import duration

FIRST_LINE_SECONDS, LINE_SECONDS = 2.0, 10.0


class Progress(Observer):
    def __init__(self, title: str, total: int | None) -> None:
        self._title, self._total = title, total
        self._first: tuple[float, int] | None = None  # The first time, and the progress then.
        self._next_line = 0.0
        self._bar = None
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(bar_width=None),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                progress.TextColumn("{task.fields[detail]}", markup=False),
                console=Console(stderr=True),
                refresh_per_second=4,
                redirect_stdout=sys.stdout.isatty(),
                transient=True,
            )
            self._task = self._bar.add_task(title, total=total, detail="starting")

    def __enter__(self) -> Self:
        if self._bar is not None:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def show(self, done: int, detail: str, total: int | None = None) -> None:
        self._total = total or self._total
        if self._bar is not None:
            self._bar.update(self._task, completed=done, detail=detail, total=self._total)
        elif not self._first:
            self._first, self._next_line = (monotonic(), done), monotonic() + FIRST_LINE_SECONDS
        elif monotonic() >= self._next_line and self._total and done > self._first[1]:
            self._next_line = monotonic() + LINE_SECONDS
            pace = (monotonic() - self._first[0]) / (done - self._first[1])
            left = duration(pace * (self._total - done))
            self.note(f"{self._title} {done / self._total:.0%}: {detail}, about {left} left")

    def started(self, description: str) -> None:
        self.note(description)

    def progress(self, step: int, recent_return: float | None, evaluation: float | None) -> None:
        scores = {"return": recent_return, "evaluation": evaluation}
        shown = [f", {name} {score:.4g}" for name, score in scores.items() if score is not None]
        self.show(step, f"step {step:,}{''.join(shown)}")
