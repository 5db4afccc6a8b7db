"""Copies in processes. A host holds some, and answers one message a round for all of them.

Gymnasium's async vector environment steps all its copies or none. A run must stop, evaluate and
save on exact steps, and an evaluation's episodes end at different times.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import connection
from time import monotonic
from typing import Any

import numpy as np

from rlrun.adapters.interface import Rows
from rlrun.driver.copies import Blueprint, Copy
from rlrun.errors import StepError, UserError, exits_as_errors
from rlrun.process import STOP_SIGNALS, StopRequest, how_it_ended

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 3.0  # For an answer after a signal, and for a copy to close.
MIRRORED = (
    *("observation", "length", "episode_return", "shaped_return"),
    *("had_empty_mask", "mover", "passed"),
)

Call = tuple[int, str, tuple]  # The copy's place in its host, a method, and its arguments.


def _context() -> Any:
    """A fork starts at once. Anywhere else, loky's pickling carries a notebook's classes."""
    if sys.platform == "linux" and "jax" not in sys.modules:
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


class Host:
    def __init__(self, blueprint: Blueprint, count: int, stop: StopRequest) -> None:
        context, self._stop = _context(), stop
        self._patience = PATIENCE_SECONDS + 2 * count * blueprint.habits.step_seconds
        self._pipe, theirs = context.Pipe()
        watched, self._lifeline = context.Pipe(duplex=False)
        ours = self._lifeline if context.get_start_method() == "fork" else None
        self._process = context.Process(
            target=_serve, args=(theirs, watched, ours, blueprint, count)
        )
        self._process.start()
        theirs.close()
        watched.close()
        self._answers: deque[Any] = deque()
        self._is_busy = False

    def send(self, calls: Sequence[Call]) -> None:
        self._is_busy = True
        with suppress(OSError):  # It has just died, as waiting for its answer will find.
            self._pipe.send(calls)

    def answer(self, call: Call) -> Any:
        """Calls that were sent ahead are asked for in the same order."""
        if not (self._answers or self._is_busy):
            self.send([call])
        if not self._answers:
            self._answers.extend(self._receive())
        return self._answers.popleft()

    def _receive(self) -> list[Any]:
        began = monotonic()
        while not self._pipe.poll(POLL_SECONDS) and self._process.is_alive():
            if self._stop.number and monotonic() - began > self._patience:
                raise KeyboardInterrupt
        message = None
        with suppress(EOFError, OSError):
            message = self._pipe.recv() if self._pipe.poll() else None
        if message is None:
            self._process.join(PATIENCE_SECONDS)
            raise StepError(
                f"the process of a copy of the environment {how_it_ended(self._process)}. "
                "rlrun resume goes on from the last save"
            )
        self._is_busy = False
        if isinstance(message, Exception):
            raise message
        return message

    def ask_to_close(self) -> None:
        with suppress(OSError):
            self._pipe.send(None)

    def close(self) -> None:
        """Whatever a simulator started goes too."""
        self._process.join(POLL_SECONDS if self._is_busy else self._patience)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._lifeline.close()


class HostedCopy:
    """Stands in for a `Copy`, and mirrors what that shows after each call."""

    def __init__(self, host: Host, place: int, rows: Rows) -> None:
        self.host, self.place, self.rows, self.mask = host, place, rows, rows[1][0]
        self._info: dict[str, float] = {}

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        result, rows, shown, self._info = self.host.answer((self.place, method, arguments))
        for ours, data in zip(self.rows, rows, strict=True):
            ours[0] = np.frombuffer(data, ours.dtype)
        vars(self).update(zip(MIRRORED, shown, strict=False))
        return result

    def logged_info(self) -> dict[str, float]:
        return self._info


def _serve(pipe: Any, lifeline: Any, inherited: Any, blueprint: Blueprint, count: int) -> None:
    if inherited:
        inherited.close()
    if sys.platform != "win32":
        os.setsid()
    for number in STOP_SIGNALS:  # The run decides when to stop, and must save first.
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_leave_with_the_run, args=[lifeline], daemon=True).start()
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    copies: list[Copy] = []
    with suppress(EOFError, OSError):
        while calls := pipe.recv():
            try:
                with exits_as_errors():
                    while len(copies) < count:
                        copies.append(Copy(blueprint, blueprint.interface.empty_rows(1), True))
                    pipe.send([each for call in calls for each in _answers(copies, *call)])
            except UserError as error:
                pipe.send(error)
            except Exception:
                pipe.send(StepError(f"a copy of the environment failed.\n{traceback.format_exc()}"))
    for copy in copies:
        copy.close()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(0)  # Threads that an environment left behind must not keep this process.


def _answers(copies: list[Copy], place: int, method: str, arguments: tuple) -> list[Any]:
    """In training, an episode's end is followed at once by the next one's start."""
    copy = copies[place]

    def with_what_shows(result: Any, info: dict[str, float]) -> tuple:
        shown = [vars(copy).get(name) for name in MIRRORED]
        return result, [rows.tobytes() for rows in copy.rows], shown, info

    if method not in ("step", "step_and_restart"):
        return [with_what_shows(getattr(copy, method)(*arguments), {})]
    *_, over = result = copy.step(*arguments)
    answers = [with_what_shows(result, copy.logged_info() if over else {})]
    if over and method == "step_and_restart":
        answers.append(with_what_shows(copy.restart(), {}))
    return answers


def _leave_with_the_run(lifeline: connection.Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
