"""See a trained agent play, with its Q-values beside it, in a window or as a GIF."""

import argparse
import math
import shlex
from contextlib import closing
from pathlib import Path

from rlrun.cli.paths import add_policy_arguments, add_seed_argument, one_run
from rlrun.errors import UserError
from rlrun.validation import parse_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_policy_arguments(parser)
    add_seed_argument(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE.gif", help="save a clip; needs no display"
    )
    parser.add_argument("--seconds", type=float, default=10, help="the clip's length (default: 10)")
    parser.add_argument("--speed", type=float, default=1, help="times real time (default: 1)")


def run(args: argparse.Namespace) -> None:
    if args.out and args.out.suffix.lower() != ".gif":
        raise UserError(f"--out {args.out}: clips are GIFs. End the name in .gif")
    if not (0 < args.seconds < math.inf and 0 < args.speed < math.inf):
        raise UserError("--seconds and --speed must be above 0.")
    folder = one_run(args.path)
    config = parse_config(folder.read_record().config)
    if not args.out:
        from rlrun.viewer.window import require_display

        command = shlex.join(["rlrun", "watch", str(folder.path), "--out", "clip.gif"])
        require_display(f"Save a clip instead: {command}")

    from rlrun.policies.policy import Policy
    from rlrun.viewer.watching import Performance, save_clip, show

    performance = Performance(Policy.load(folder.path, args.checkpoint), config, args.seed)
    with closing(performance.env):
        if args.out:
            save_clip(performance, args.out, args.seconds, args.speed)
            print(args.out)
        else:
            show(performance, args.speed)
