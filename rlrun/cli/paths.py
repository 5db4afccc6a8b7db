"""Arguments that commands share, and turning their optional PATH into runs."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlrun.errors import UserError, command_line
from rlrun.runs.finding import find_runs, newest
from rlrun.runs.folder import RunFolder

if TYPE_CHECKING:
    from rlrun.policies.trained import Trained


def add_analysis_arguments(parser: argparse.ArgumentParser) -> None:
    help = "a run, or a folder above runs (default: the newest run or sweep)"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=help)
    help = "rename a configuration, a word of its label such as agent=dqn, or an environment"
    parser.add_argument("--label", action="append", default=[], metavar="OLD=NEW", help=help)
    help = "one result across environments, from normalised scores"
    parser.add_argument("--aggregate", action="store_true", help=help)


def add_words_argument(parser: argparse.ArgumentParser, what: str, keys: str) -> None:
    help = f"{what} (default: the newest), and changes to {keys}"
    parser.add_argument("words", nargs="*", metavar="PATH | KEY=VALUE", help=help)


def add_checkpoint_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkpoint", choices=["last", "best"], default="last")


def add_trained_arguments(parser: argparse.ArgumentParser) -> None:
    add_words_argument(parser, "a run", "its environment, such as env.kwargs.g=15")
    add_checkpoint_argument(parser)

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


def path_and_changes(words: list[str]) -> tuple[Path | None, dict[str, Any]]:
    paths = [word for word in words if "=" not in word or Path(word[:255]).exists()]
    if len(paths) > 1:
        raise UserError(f"Name one folder, not {len(paths)}.")
    changes = {}
    if rest := [word for word in words if word not in paths]:
        from rlrun.experiments.composing import Composer

        for override in Composer().parse(rest):
            if override.is_sweep:
                raise UserError(f"{override.key} takes one value here. For a list, write [a,b].")
            changes[override.key] = override.choices[0].value
    return Path(paths[0]) if paths else None, changes


def load_trained(args: argparse.Namespace) -> Trained:
    path, changes = path_and_changes(args.words)
    folder = one_run(path)

    from rlrun.policies.trained import Trained  # Loads torch.

    trained = Trained.load(folder, args.checkpoint, changes)
    for note in trained.notes:
        print(note, file=sys.stderr)
    return trained


def named_or_newest(path: Path | None) -> Path:
    if path is None:
        path = newest()
        print(f"Using the newest: {path}", file=sys.stderr)
    return path


def one_run(path: Path | None) -> RunFolder:
    path = named_or_newest(path)
    runs, _ = find_runs(path)
    if not runs:
        raise UserError(
            f"No job in {path} has started. Run them with: {command_line('resume', path)}"
        )
    if len(runs) > 1 and runs[0].path != path:
        raise UserError(f"{path} holds {len(runs)} runs. Name one, such as {runs[0].path}")
    return runs[0]
