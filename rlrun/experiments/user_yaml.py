"""Reading a config file of the user's, however their editor saved it."""

import re
from pathlib import Path
from typing import Any

import yaml

from rlrun.errors import UserError

MOST_BYTES, MOST_VALUES, DEEPEST = 1_000_000, 10_000, 20
SECTIONS = {"env", "agent", "network", "schedule", "hydra"}


def read_yaml(file: Path) -> tuple[str, str | None]:
    """The text, and the package that its header names."""
    if file.stat().st_size > MOST_BYTES:
        raise UserError(f"{file} is over {MOST_BYTES:,} bytes, the most that a config file may be.")
    try:
        text = file.read_text("utf-8-sig")
        _check_size(file, text)
        values: Any = yaml.safe_load(text)
    except UnicodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values or {}, dict):
        raise UserError(f"{file} must hold keys and their values.")
    header = re.search(r"^\s*#\s*@package\s+(\S+)", text, re.MULTILINE)
    # No group has a key named after a section, so a file with one is meant for the top level.
    return text, header[1] if header else "_global_" if SECTIONS & set(values or ()) else None


def _check_size(file: Path, text: str) -> None:
    """Counts what aliases would expand to, without expanding them."""
    total, sizes, open_nodes = 0, {}, []
    for event in yaml.parse(text):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            sizes[event.anchor] = MOST_VALUES  # An alias within its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = total - start
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MOST_VALUES or len(open_nodes) > DEEPEST:
            raise UserError(
                f"{file} is too large. A config file may hold {MOST_VALUES:,} values, aliases "
                f"included, nested {DEEPEST} deep."
            )
