"""Holding back Ctrl-C and its kin until the run is at a point where it can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from rlrun.process import STOP_SIGNALS, StopRequest

PATIENT = getattr(signal, "SIGUSR2", None)  # It never hurries a save, and nor does any after it.


@contextmanager
def handling_stops(handler: Any) -> Iterator[None]:
    # A signal that is ignored, as SIGHUP is under nohup, stays so. SIGINT is the exception:
    # shells ignore it for all background jobs, yet `kill -INT` should still save and stop.
    numbers = [
        s for s in STOP_SIGNALS if s == signal.SIGINT or signal.getsignal(s) != signal.SIG_IGN
    ]
    in_main = threading.current_thread() is threading.main_thread()  # No other gets signals.
    previous = {number: signal.signal(number, handler) for number in numbers if in_main}
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)


@contextmanager
def deferring_stops() -> Iterator[StopRequest]:
    """Note signals instead of acting on them. Whoever handled each before hears of it later."""
    request, heard = StopRequest(), dict[int, float]()  # When each first came.

    def note(number: int, frame: object) -> None:
        heard.setdefault(number, monotonic())
        request.number = request.number or number
        # A second one gets out of an environment that hangs. Wrappers such as `timeout` deliver
        # one twice in an instant, which does not count.
        if PATIENT not in heard and monotonic() > heard[request.number] + 1:
            raise KeyboardInterrupt

    try:
        with handling_stops(note):
            yield request
    finally:
        for number in heard:
            if callable(signal.getsignal(number)):
                signal.raise_signal(number)
