"""Cells as aligned lines of plain text."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

UNLIMITED = 100_000  # Columns, so that a file has one line a row.


def lay_out(
    columns: Iterable[Column], rows: Iterable[Sequence[str]], width: int | None = UNLIMITED
) -> list[str]:
    """The header, then the rows. A width of None is the terminal's."""
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    # Without a height too, rich takes a dumb terminal to be 80 wide.
    lines = Console(width=width, height=1).render_lines(table, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]
