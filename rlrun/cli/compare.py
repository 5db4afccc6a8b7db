"""Rank configurations by final score, in one table an environment."""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

from rlrun.cli.paths import add_analysis_arguments, named_or_newest
from rlrun.cli.plot import warn
from rlrun.errors import UserError

MIN_WIDTH = 40
SCORE = "return_mean"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_analysis_arguments(parser)
    add, ranked_by = parser.add_argument, "rank by this column of eval.csv, highest first"
    add("--metric", default=SCORE, metavar="NAME", help=ranked_by)
    add("--out", type=Path, metavar="FILE", help="also write a .csv, .md or .tex")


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
    from rlrun.analysis.text_table import UNLIMITED

    environments = load_environments(paths, warn)
    if aggregate:
        rankings = [ranking.rank_across(across.normalise(environments, warn))]
    else:
        rankings = [ranking.rank(environment, metric) for environment in environments]
    ranking.relabel(rankings, renames)
    if out:
        write_table(rankings, out)
    width = shutil.get_terminal_size((UNLIMITED, 0)).columns
    print(report.as_text(rankings, max(MIN_WIDTH, width)))
