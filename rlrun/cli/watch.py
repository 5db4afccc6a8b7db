"""See a trained agent play, with its Q-values beside it, in a window or as a GIF."""

import argparse
from pathlib import Path

from rlrun.cli.paths import add_trained_arguments, load_trained
from rlrun.errors import UserError, command_line

LONGEST_CLIP, SLOWEST, FASTEST = 120, 0.01, 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trained_arguments(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE.gif", help="save a clip; needs no display"
    )
    parser.add_argument("--seconds", type=float, default=10, help="the clip's length (default: 10)")
    parser.add_argument("--speed", type=float, default=1, help="times real time (default: 1)")


def run(args: argparse.Namespace) -> None:
    if args.out and args.out.suffix.lower() != ".gif":
        raise UserError(f"--out {args.out}: clips are GIFs. End the name in .gif")
    if not 0 < args.seconds <= LONGEST_CLIP:
        raise UserError(f"--seconds must be above 0, and at most {LONGEST_CLIP}.")
    if not SLOWEST <= args.speed <= FASTEST:
        raise UserError(f"--speed must be from {SLOWEST} to {FASTEST}.")
    if not args.out:
        from rlrun.viewer.window import require_display

        require_display(
            f"Save a clip instead: {command_line('watch', *args.words, '--out', 'clip.gif')}"
        )
    trained = load_trained(args)

    from rlrun.viewer.watching import performing, save_clip, show

    with performing(trained, args.seed) as performance:
        if args.out:
            save_clip(performance, args.out, args.seconds, args.speed)
            print(args.out)
        else:
            show(performance, args.speed)
