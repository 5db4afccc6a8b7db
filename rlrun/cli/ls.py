"""List runs and sweeps, newest first. A sweep's score is the median of its finished runs'."""

import argparse
import sys
from pathlib import Path

from rich.table import Column

from rlrun.analysis.listing import COLUMNS, listing
from rlrun.analysis.text_table import UNLIMITED, lay_out
from rlrun.runs.finding import OUTPUTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=OUTPUTS, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    columns = (Column(n, overflow="fold", no_wrap=n in ("Score", "Folder")) for n in COLUMNS)
    width = None if sys.stdout.isatty() else UNLIMITED
    print(*lay_out(columns, listing(args.path), width), sep="\n")
