"""Rank configurations by final score, in one table an environment."""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path

from rlrun.cli.paths import add_paths_argument, named_or_newest

MIN_WIDTH = 40
SCORE = "return_mean"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths_argument(parser)
    parser.add_argument(
        "--metric",
        default=SCORE,
        metavar="NAME",
        help="rank by this column of eval.csv, highest first",
    )
    parser.add_argument(
        "--out", "--csv", type=Path, metavar="FILE", help="also write a .csv, .md or .tex"
    )


def run(args: argparse.Namespace) -> None:
    print_table(args.paths or [named_or_newest(None)], args.out, args.metric)


def print_table(paths: list[Path], out: Path | None = None, metric: str = SCORE) -> None:
    from rlrun.analysis.groups import load_environments
    from rlrun.analysis.ranking import rank
    from rlrun.analysis.report import as_text
    from rlrun.analysis.table_files import write_table

    environments = load_environments(paths, warn=partial(print, file=sys.stderr))
    rankings = [(environment, rank(environment, metric)) for environment in environments]
    if out:
        write_table(rankings, out)
    print(as_text(rankings, max(MIN_WIDTH, shutil.get_terminal_size().columns), metric))
