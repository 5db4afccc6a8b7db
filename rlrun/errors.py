"""Errors that the command line reports in a line or two, with no traceback."""

import difflib
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

NEAR = 0.72


class UserError(Exception):
    """A mistake the user can put right. Its message names the key or file, cause and fix."""


class StepError(UserError):
    """A bad value, such as a NaN, caught before it could reach a checkpoint."""


class NoFrames(UserError):
    """The environment cannot draw itself."""


@contextmanager
def exits_as_errors() -> Iterator[None]:
    """Or the user's code would end a whole sweep, as if all had gone well."""
    try:
        yield
    except SystemExit as leaving:
        code = "" if leaving.code is None else repr(leaving.code)
        raise UserError(f"The environment or network called sys.exit({code}).") from leaving


def suggest(word: object, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers a choice near to a misspelt word, or else all, if they are few."""
    choices, (section, dot, name) = sorted(choices), str(word).rpartition(".")
    # A shared section would make any two of its keys look alike.
    names = {choice.removeprefix(section + dot): choice for choice in choices}
    near = difflib.get_close_matches(name, names, n=1, cutoff=NEAR)
    near += [other for other in names if sorted(other) == sorted(name)]
    found = [names[match] for match in near] or [c for c in choices if name in re.split("[._]", c)]
    if dot and not found:
        outside = (choice for choice in choices if not choice.startswith(section + dot))
        found = difflib.get_close_matches(str(word), outside, n=1, cutoff=0.85)
    if found:
        return f"Did you mean {found[0]}?"
    return otherwise or (f"Choose from {', '.join(choices)}." if 0 < len(choices) <= 20 else "")


def command_line(*words: object) -> str:
    """Quoted for this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["rlrun", *map(str, words)])


def require_extra(extra: str, module: str, purpose: str, first: str = "") -> None:
    if find_spec(module) is None:
        raise UserError(
            f"{purpose} needs the {extra} extra. {first}"
            f'In the checkout, run: pip install -e ".[{extra}]"'
        )
