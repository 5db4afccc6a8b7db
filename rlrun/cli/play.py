"""Play an environment yourself, with the arrow keys."""

import argparse

from rlrun.errors import UserError, suggest
from rlrun.viewer.controls import CONTROLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env", metavar="ENV", help=", ".join(CONTROLS))


def run(args: argparse.Namespace) -> None:
    name = args.env.removeprefix("env=")
    if name not in CONTROLS:
        raise UserError(f"There are no keys for playing {name}. {suggest(name, CONTROLS)}")

    from rlrun.viewer.playing import play
    from rlrun.viewer.window import require_display

    require_display("Run rlrun play on a desktop, or through ssh -X.")
    for score in play(CONTROLS[name]):
        print(f"Return {score:.1f}", flush=True)
