"""The entry point: picks a command, and reports the user's mistakes."""

import argparse
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from rlrun.errors import UserError, suggest

# Each is a module of this package with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "plot": "draw reward curves",
    "compare": "rank configurations in a table",
    "resume": "finish or extend a run, or finish a sweep",
    "eval": "score a trained agent on fresh episodes",
    "watch": "see a trained agent play, in a window or as a GIF",
    "play": "play an environment with the keyboard",
    "export": "write a trained agent as ONNX",
}
# Importing torch and Numba makes a million long-lived objects. At its usual threshold the garbage
# collector goes over them again and again.
COLLECT_EVERY = 200_000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See: {self.prog} --help")


def dispatch(argv: list[str]) -> None:
    word = argv[0] if argv else ""
    if word in COMMANDS:
        command = import_module(f"rlrun.cli.{word}")
        parser = Parser(prog=f"rlrun {word}", description=command.__doc__)
        command.add_arguments(parser)
        command.run(parser.parse_intermixed_args(argv[1:]))
    elif word.isalpha():
        raise UserError(f"There is no command {word}. {suggest(word, COMMANDS)}")
    elif "--help" in argv or "-h" in argv:
        import_module("rlrun.cli.help").show(COMMANDS)
    else:
        import_module("rlrun.cli.train").run(argv)


def _settle_libraries() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # SDL complains on stderr as it looks for sound, or for a display that is not there.
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    # Idle BLAS threads spin as they start. Training sets its own count, from `threads`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(COLLECT_EVERY)


def main() -> None:
    _settle_libraries()
    try:
        dispatch(sys.argv[1:])
    except UserError as error:
        sys.exit(f"rlrun: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the interpreter one more pass over them as it exits.
