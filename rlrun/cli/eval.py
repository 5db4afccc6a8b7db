"""Score a trained agent, or a baseline, on episodes that had no part in its training."""

import argparse
import json
import sys

from rlrun.cli.paths import add_trained_arguments, load_trained
from rlrun.errors import UserError

MOST_EPISODES = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trained_arguments(parser)
    parser.add_argument("--episodes", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--policy",
        metavar="random | MODULE:FUNCTION",
        help="score this instead: a function of the observation, and the mask if it takes one",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.episodes <= MOST_EPISODES:
        raise UserError(f"--episodes must be from 1 to {MOST_EPISODES:,}.")
    trained = load_trained(args)

    from rlrun.cli.reporting import games_line, score_line

    summary = trained.score(range(args.seed, args.seed + args.episodes), args.policy)
    for note in summary.pop("notes"):
        print(note, file=sys.stderr)
    if args.json:
        print(json.dumps(summary))
        return
    interval = summary["return_low"], summary["return_high"]
    score = summary["return_mean"], None if None in interval else interval
    print(f"Return {score_line(*score, args.episodes, summary['threshold'])}")
    if "wins" in summary:
        print(games_line(summary, trained.config.env.opponent))
    print("Standard deviation {return_std:.4g}, mean length {length_mean:.1f}".format(**summary))
    for name, value in summary.items():
        if name.startswith("info_"):
            print(f"{name} {value:.4g}")
