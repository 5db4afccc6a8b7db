"""Draw reward curves, or any other column of the runs' tables, as PNG, SVG or PDF."""

import argparse
import re
import sys
from functools import partial
from pathlib import Path

from rlrun.cli.paths import add_paths_argument, named_or_newest
from rlrun.runs.folder import FIGURE_NAME

DEFAULT_METRIC = "episode_return"
DEFAULT_X = "step"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths_argument(parser)
    parser.add_argument(
        "--metric",
        default=DEFAULT_METRIC,
        metavar="NAME",
        help="a column of episodes.csv, train.csv or eval.csv, or overestimation "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--x",
        choices=("step", "episode", "seconds"),
        default=DEFAULT_X,
        help="the horizontal axis (default: %(default)s)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .png, .svg or .pdf file (default: a PNG in PATH, or here if there are several)",
    )


def run(args: argparse.Namespace) -> None:
    paths = args.paths or [named_or_newest(None)]
    folder = paths[0] if len(paths) == 1 else Path()
    out = args.out or folder / _file_name(args.metric, args.x)
    print(_save(paths, args.metric, args.x, out))


def save_default_figure(path: Path) -> Path:
    """Leave the reward curves of a run or a sweep in its folder."""
    return _save([path], DEFAULT_METRIC, DEFAULT_X, path / FIGURE_NAME)


def _save(paths: list[Path], metric: str, x: str, out: Path) -> Path:
    from rlrun.analysis.figures import save_figure

    save_figure(paths, metric, x, out, warn=partial(print, file=sys.stderr))
    return out


def _file_name(metric: str, x: str) -> Path:
    default = Path(FIGURE_NAME)
    stem = default.stem if metric == DEFAULT_METRIC else re.sub(r"\W", "_", metric)
    return default.with_stem(stem if x == DEFAULT_X else f"{stem}_by_{x}")
