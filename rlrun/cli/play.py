"""Play against a two-player run's agent in the terminal, or a built-in task with the arrow keys."""

import argparse
from pathlib import Path

from rlrun.cli.paths import add_checkpoint_argument, one_run
from rlrun.errors import UserError, suggest
from rlrun.viewer.controls import CONTROLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    help = f"a run's folder (default: the newest), or one of {', '.join(CONTROLS)}"
    parser.add_argument("what", nargs="?", metavar="RUN | ENV", help=help)
    parser.add_argument("--second", action="store_true", help="give the agent the first move")
    add_checkpoint_argument(parser)


def run(args: argparse.Namespace) -> None:
    name = (args.what or "").removeprefix("env=")
    if name in CONTROLS:
        _play_with_keys(name)
        return
    if name and not Path(name).is_dir():
        raise UserError(
            f"{name} is no run's folder, and there are no keys for playing it. "
            + suggest(name, CONTROLS)
        )
    folder = one_run(Path(name) if name else None)

    from rlrun.policies.trained import Trained  # Loads torch.
    from rlrun.viewer.terminal import play_against

    if not folder.read_record().config["env"].get("opponent"):
        raise UserError(f"{folder.path} is not of a game for two. See it with rlrun watch.")
    play_against(Trained.load(folder, args.checkpoint, {"env.opponent": "random"}), args.second)


def _play_with_keys(name: str) -> None:
    from rlrun.viewer.playing import play
    from rlrun.viewer.window import require_display

    require_display("Run rlrun play on a desktop, or through ssh -X.")
    for score in play(CONTROLS[name]):
        print(f"Return {score:.1f}", flush=True)
