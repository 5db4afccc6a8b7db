"""The entry point: picks a command, and reports the user's mistakes."""

import argparse
import gc
import signal
import sys
from importlib import import_module
from typing import NoReturn

from rlrun.errors import UserError, exits_as_errors, suggest
from rlrun.process import set_up_process

# Each is a module of this package with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "ls": "list runs and sweeps, newest first",
    "plot": "draw reward curves",
    "compare": "rank configurations in a table",
    "resume": "finish or extend a run, or finish a sweep",
    "eval": "score a trained agent on fresh episodes",
    "watch": "see a trained agent play, in a window or as a GIF",
    "play": "play against a trained agent, or a task with the arrow keys",
    "export": "write a trained agent as ONNX",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See: {self.prog} --help")


def dispatch(argv: list[str]) -> None:
    word = argv[0] if argv else ""
    if word in COMMANDS:
        _run(word, f"rlrun {word}", argv[1:])
    elif word.isalpha():
        raise UserError(f"There is no command {word}. {suggest(word, COMMANDS)}")
    elif "--help" in argv or "-h" in argv:
        import_module("rlrun.cli.help").show(COMMANDS)
    elif "--version" in argv:
        print("rlrun", import_module("importlib.metadata").version("rlrun"))
    else:
        _run("train", "rlrun", argv)


def _run(name: str, program: str, argv: list[str]) -> None:
    command = import_module(f"rlrun.cli.{name}")
    parser = Parser(prog=program, description=command.__doc__, allow_abbrev=name != "train")
    command.add_arguments(parser)
    arguments = parser.parse_intermixed_args(argv)
    with exits_as_errors():
        command.run(arguments)


def main() -> None:
    set_up_process()
    try:
        dispatch(sys.argv[1:])
    except UserError as error:
        sys.exit(f"rlrun: {error}")
    except KeyboardInterrupt as stop:
        sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))  # As shells have it.
    finally:
        # This spares the interpreter one more pass over its objects as it exits. But Triton, which
        # an export loads, prints a page of warnings if any of its own are left.
        if "triton" not in sys.modules:
            gc.freeze()
