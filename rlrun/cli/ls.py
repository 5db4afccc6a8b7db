"""List runs and sweeps, newest first. A sweep's score is the median of its finished runs'."""

import argparse
import sys
from pathlib import Path

from rlrun.analysis.listing import COLUMNS, listing
from rlrun.runs.finding import OUTPUTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=OUTPUTS, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = listing(args.path)
    columns = (
        Column(name, overflow="fold", no_wrap=name in ("Score", "Folder")) for name in COLUMNS
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")
