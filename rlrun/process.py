"""Setting up a process that is rlrun's own, and what signals ask of it."""

import errno
import gc
import io
import multiprocessing
import os
import signal
import sys
import tempfile
from functools import cache
from typing import Any

# Importing torch and Numba makes a million long-lived objects. At its usual threshold the garbage
# collector goes over them again and again.
COLLECT_EVERY = 200_000
# The fork server's socket is 32 bytes further into the temporary folder, and Linux allows it 107.
LONGEST_TEMPORARY_FOLDER = 75
# Slurm, through submitit, announces a time limit or a pre-emption with SIGUSR2.
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2")]


class Stopped(KeyboardInterrupt):
    """A signal ended the work. Its argument is the signal's number."""


class StopRequest:
    number: int | None = None

    def check(self) -> None:
        if self.number is not None:
            raise Stopped(self.number)


class Display(io.FileIO):
    """Training outlives a closed pipe or terminal, whoever prints to it."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):
                raise
            return len(data)


def how_it_ended(process: Any) -> str:
    code = process.exitcode or 0
    how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
    return f"{how}: a crash, or want of memory"


def worker_context() -> Any:
    """Workers fork from a server that has loaded torch. It starts now, while a sweep is planned."""
    if sys.platform != "linux" or len(tempfile.gettempdirb()) > LONGEST_TEMPORARY_FOLDER:
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["rlrun.experiments.preload"])
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


@cache
def set_up_process() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # SDL complains on stderr as it looks for sound, or for a display that is not there. Under its
    # `dummy` video driver, some environments draw nothing at all.
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")
    # Idle BLAS threads spin as they start. Training sets its own count, from `threads`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(COLLECT_EVERY)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        # Windows' console is no plain file, and cannot close under a process either.
        if stream and not (sys.platform == "win32" and stream.isatty()):
            raw = io.BufferedWriter(Display(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(raw, stream.encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, text)
