"""Score a trained agent, playing greedily, on episodes that had no part in its training."""

import argparse
import json
import sys

from rlrun.cli.paths import add_policy_arguments, add_seed_argument, one_run
from rlrun.errors import UserError
from rlrun.validation import parse_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_policy_arguments(parser)
    parser.add_argument("--episodes", type=int, default=100, metavar="N", help="default: 100")
    add_seed_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    if args.episodes < 1:
        raise UserError("--episodes must be 1 or more.")
    folder = one_run(args.path)
    config = parse_config(folder.read_record().config)

    from rlrun.policies.evaluation import capped_note
    from rlrun.policies.policy import Policy

    seeds = range(args.seed, args.seed + args.episodes)
    summary = Policy.load(folder.path, args.checkpoint).evaluate(config, seeds)
    if summary["capped"]:
        print(capped_note(summary, config), file=sys.stderr)
    if args.json:
        print(json.dumps(summary))
    else:
        print(
            "Return {return_mean:.2f} (standard deviation {return_std:.2f}) over {episodes} "
            "episodes of mean length {length_mean:.1f}".format(**summary)
        )
