"""Holding back Ctrl-C and its kin until the run is at a point where it can be saved."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

# Slurm, through submitit, announces a time limit or a pre-emption with SIGUSR2.
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2")]


class Stopped(SystemExit):
    """A signal ended the work. The exit status is 128 plus its number, as shells have it."""


class StopRequest:
    number: int | None = None
    time = 0.0

    def check(self) -> None:
        if self.number is not None:
            raise Stopped(128 + self.number)


@contextmanager
def handling_stops(handler: Any) -> Iterator[None]:
    # A signal that is ignored, as SIGHUP is under nohup, stays so. SIGINT is the exception:
    # shells ignore it for all background jobs, yet `kill -INT` should still save and stop.
    numbers = [
        s for s in STOP_SIGNALS if s == signal.SIGINT or signal.getsignal(s) != signal.SIG_IGN
    ]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)


@contextmanager
def deferring_stops() -> Iterator[StopRequest]:
    """Note the signal instead of acting on it. Whoever handled it before hears of it afterwards."""
    request = StopRequest()

    def note(number: int, frame: object) -> None:
        if request.number is None:
            request.number, request.time = number, monotonic()
        # Ctrl-C again gets out of an environment that hangs. Wrappers such as `timeout` deliver
        # one press twice in an instant, which does not count.
        elif number == signal.SIGINT and monotonic() > request.time + 1:
            raise KeyboardInterrupt

    try:
        with handling_stops(note):
            yield request
    finally:
        if request.number is not None and callable(signal.getsignal(request.number)):
            signal.raise_signal(request.number)
