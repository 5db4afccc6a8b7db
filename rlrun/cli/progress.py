"""Progress: a bar on a terminal, and an occasional plain line anywhere else."""

import sys
from time import monotonic
from typing import Self

LINE_SECONDS = 10.0


class Progress:
    def __init__(self, title: str, total: int | None) -> None:
        self._title, self._total = title, total
        self._printed_at = monotonic()
        self._bar = None
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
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

    def show(self, done: int, detail: str) -> None:
        if self._bar is not None:
            self._bar.update(self._task, completed=done, detail=detail)
        elif monotonic() - self._printed_at >= LINE_SECONDS:
            self._printed_at = monotonic()
            share = f" {done / self._total:.0%}" if self._total else ""
            self.note(f"{self._title}{share}: {detail}")

    def progress(self, step: int, recent_return: float | None) -> None:
        score = "" if recent_return is None else f", recent return {recent_return:.1f}"
        self.show(step, f"step {step:,}{score}")

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
