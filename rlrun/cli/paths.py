"""Arguments that commands share, and turning their optional PATH into runs."""

import argparse
import sys
from pathlib import Path

from rlrun.errors import UserError
from rlrun.runs.folder import RunFolder
from rlrun.runs.search import find_runs, newest


def add_paths_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="a run, or a folder above runs (default: the newest run or sweep)",
    )


def add_policy_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="default: the newest run"
    )
    parser.add_argument("--checkpoint", choices=["last", "best"], default="last")


def add_seed_argument(parser: argparse.ArgumentParser) -> None:
    def seed(text: str) -> int:
        if int(text) < 0:
            raise ValueError
        return int(text)

    parser.add_argument(
        "--seed",
        type=seed,
        default=10_000,
        metavar="S",
        help="episode i starts from reset(seed=S+i) (default: %(default)s)",
    )


def named_or_newest(path: Path | None) -> Path:
    if path is None:
        path = newest()
        print(f"Using the newest: {path}", file=sys.stderr)
    return path


def one_run(path: Path | None) -> RunFolder:
    path = named_or_newest(path)
    runs, _ = find_runs(path)
    if not runs:
        raise UserError(f"No job in {path} has started. Run them with: rlrun resume {path}")
    if len(runs) > 1 and runs[0].path != path:
        raise UserError(f"{path} holds {len(runs)} runs. Name one, such as {runs[0].path}")
    return runs[0]
