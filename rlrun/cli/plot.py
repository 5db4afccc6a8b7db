"""Draw reward curves, or any other column of the runs' tables, as PNG, SVG or PDF."""

import argparse
import math
import re
import sys
from pathlib import Path

from rlrun.cli.paths import add_analysis_arguments, named_or_newest
from rlrun.errors import UserError
from rlrun.runs.folder import FIGURE_NAME

DEFAULT_METRIC = "episode_return"
DEFAULT_X = "step"
SMALLEST, LARGEST = 1.5, 30  # Inches.


def warn(message: str) -> None:
    print(message, file=sys.stderr)


def size(text: str) -> tuple[float, float]:
    width, height = map(float, text.lower().split("x"))
    if not all(SMALLEST <= side <= LARGEST for side in (width, height)):
        raise argparse.ArgumentTypeError(f"each side is from {SMALLEST} to {LARGEST} inches")
    return width, height


def baseline(text: str) -> tuple[str, float]:
    name, score = text.rsplit("=", 1)
    if not (name and math.isfinite(float(score))):
        raise ValueError
    return name, float(score)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_analysis_arguments(parser)
    add = parser.add_argument
    add(
        "--metric",
        default=DEFAULT_METRIC,
        metavar="NAME",
        help="a column of episodes.csv, train.csv or eval.csv, or overestimation "
        "(default: %(default)s)",
    )
    add(
        "--x", choices=("step", "episode", "seconds"), default=DEFAULT_X, help="the horizontal axis"
    )
    add("--title", metavar="TEXT")
    add("--size", type=size, metavar="WxH", help="in inches, such as 3.3x2.6")
    add(
        "--baseline",
        type=baseline,
        action="append",
        default=[],
        metavar="NAME=SCORE",
        help="a horizontal line",
    )
    add("--data", type=Path, metavar="FILE.csv", help="also write the plotted numbers")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .png, .svg or .pdf file (default: a PNG in PATH, or here if there are several)",
    )


def run(args: argparse.Namespace) -> None:
    if args.aggregate and (args.metric, args.x) != (DEFAULT_METRIC, DEFAULT_X):
        raise UserError("--aggregate draws evaluations over the run. Leave out --metric and --x.")
    if args.data and args.data.suffix.lower() != ".csv":
        raise UserError(f"--data {args.data}: the numbers are CSV. End the name in .csv")
    paths = args.paths or [named_or_newest(None)]
    folder = paths[0] if len(paths) == 1 else Path()
    out = args.out or folder / _file_name("aggregate" if args.aggregate else args.metric, args.x)

    from rlrun.analysis.figures import Plot, caption, save_data, save_figure

    plot = Plot(
        args.metric, args.x, args.aggregate, args.title, args.label, args.size, dict(args.baseline)
    )
    panels = save_figure(paths, plot, out, warn)
    if args.data:
        save_data(panels, args.data)
    if text := caption(panels):
        warn(text)
    print(out)


def save_default_figure(path: Path) -> Path:
    """Leave the reward curves of a sweep in its folder."""
    from rlrun.analysis.figures import Plot, save_figure

    save_figure([path], Plot(), path / FIGURE_NAME, warn)
    return path / FIGURE_NAME


def _file_name(metric: str, x: str) -> Path:
    default = Path(FIGURE_NAME)
    stem = default.stem if metric == DEFAULT_METRIC else re.sub(r"\W", "_", metric)
    return default.with_stem(stem if x == DEFAULT_X else f"{stem}_by_{x}")
