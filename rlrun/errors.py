"""Errors that the command line reports in a line or two, with no traceback."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec


class UserError(Exception):
    """A mistake the user can put right. Its message names the key or file, cause and fix."""


class StepError(UserError):
    """A bad value, such as a NaN, caught before it could reach a checkpoint."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or else all of them."""
    choices = sorted(choices)
    if nearest := difflib.get_close_matches(str(word), choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from {', '.join(choices)}."


def require_extra(extra: str, module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UserError(
            f"{purpose} needs the {extra} extra. In rlrun's checkout, run: pip install '.[{extra}]'"
        )
