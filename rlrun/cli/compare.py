"""Rank configurations by final score, in one table an environment."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rlrun.cli.paths import add_label_argument, add_paths_argument, named_or_newest
from rlrun.errors import UserError

MIN_WIDTH = 40
PIPED_SIZE = (100_000, 0)  # So that a file has one line a row.
SCORE = "return_mean"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths_argument(parser)
    add = parser.add_argument
    add(
        "--metric",
        default=SCORE,
        metavar="NAME",
        help="rank by this column of eval.csv, highest first",
    )
    add(
        "--aggregate",
        action="store_true",
        help="one table of normalised scores, across environments",
    )
    add_label_argument(parser)
    add("--out", "--csv", type=Path, metavar="FILE", help="also write a .csv, .md or .tex")


def run(args: argparse.Namespace) -> None:
    if args.aggregate and args.metric != SCORE:
        raise UserError("--aggregate is of returns. Leave out --metric.")
    paths = args.paths or [named_or_newest(None)]
    print_table(paths, args.out, args.metric, args.aggregate, args.label)


def print_table(
    paths: list[Path],
    out: Path | None = None,
    metric: str = SCORE,
    aggregate: bool = False,
    renames: Sequence[str] = (),
) -> None:
    from rlrun.analysis import across, ranking, report
    from rlrun.analysis.groups import load_environments
    from rlrun.analysis.table_files import write_table

    warn = partial(print, file=sys.stderr)
    environments = load_environments(paths, warn)
    if aggregate:
        rankings = [ranking.rank_across(across.normalise(environments, warn))]
    else:
        rankings = [ranking.rank(environment, metric) for environment in environments]
    ranking.relabel(rankings, renames)
    if out:
        write_table(rankings, out)
    print(report.as_text(rankings, max(MIN_WIDTH, shutil.get_terminal_size(PIPED_SIZE).columns)))
