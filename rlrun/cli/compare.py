"""Rank configurations by final score, in one table an environment."""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path

from rlrun.cli.paths import add_paths_argument, named_or_newest

MIN_WIDTH = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths_argument(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the table here")


def run(args: argparse.Namespace) -> None:
    print_table(args.paths or [named_or_newest(None)], args.csv)


def print_table(paths: list[Path], csv: Path | None = None) -> None:
    from rlrun.analysis.groups import load_environments
    from rlrun.analysis.ranking import rank
    from rlrun.analysis.report import as_text, write_csv

    environments = load_environments(paths, warn=partial(print, file=sys.stderr))
    rankings = [(environment, rank(environment)) for environment in environments]
    if csv:
        write_csv(rankings, csv)
    print(as_text(rankings, max(MIN_WIDTH, shutil.get_terminal_size().columns)))
