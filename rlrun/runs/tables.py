"""Reading a run's CSV files: as written, still growing, or saved again by a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rlrun.errors import UserError, suggest

Warn = Callable[[str], None]

# The first line with a cell named step, so that titles and empty rows may stand above it.
HEADER = re.compile(rb'(?im)^(?:\xef\xbb\xbf)?(?:.*[,;\t|])?[ "]*step[ "]*(?:[,;\t|].*)?$')
HEADER_WITHIN_BYTES = 4096
DECIMAL_POINT = re.compile(rb"\.\d")


@dataclass(frozen=True)
class _Header:
    names: list[str]
    separator: str
    line: int
    end: int


def read_columns(path: Path) -> list[str]:
    """The names in a table's header, without reading its rows."""
    header = _find_header(path, _read_bytes(path, HEADER_WITHIN_BYTES))
    return [name for name in header.names if name]


def read_table(
    path: Path, columns: Sequence[str] | None = None, warn: Warn = lambda message: None
) -> pd.DataFrame:
    """A table's numbers in the order of training, with NaN for a blank.

    A last line that lacks cells is left out. `warn` hears of that, and of one that may be cut.
    """
    data = _read_bytes(path)
    header = _find_header(path, data)
    named = [name for name in header.names if name]
    wanted = named if columns is None else list(columns)
    for name in wanted:
        if name not in named:
            raise UserError(f"{path} has no column {name}. {suggest(name, named)}")
    table = _parse(path, _without_cut_line(path, data, header, warn), header, wanted)
    del data  # As large as the table, which the next lines copy.
    return _in_training_order(path, table)[wanted].reset_index(drop=True)


def _read_bytes(path: Path, limit: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limit).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _find_header(path: Path, data: bytes) -> _Header:
    found = HEADER.search(data[:HEADER_WITHIN_BYTES])
    if not found:
        raise UserError(
            f"{path} has no header with a step column. Restore it, or save it as UTF-8 CSV."
        )
    text = found[0].decode("utf-8-sig", errors="replace")
    separator = max(",;\t|", key=text.count)
    names = ["_".join(cell.replace('"', "").split()) for cell in text.split(separator)]
    names = [name if name.startswith("info_") else name.lower() for name in names]
    for name in names:
        if name and names.count(name) > 1:
            raise UserError(f"{path} has two columns named {name}. Remove one.")
    return _Header(names, separator, data.count(b"\n", 0, found.start()) + 1, found.end())


def _without_cut_line(path: Path, data: bytes, header: _Header, warn: Warn) -> bytes:
    end = len(data)
    while data[end - 1 : end].isspace() and data[end - 1 : end] != b"\t":
        end -= 1
    start = data.rfind(b"\n", 0, end) + 1
    if start <= header.end:
        return data
    named_cells = max(index for index, name in enumerate(header.names) if name) + 1
    if data.count(header.separator.encode(), start) + 1 < named_cells:
        warn(f"{path} is cut in its last line, which is left out.")
        return data[:start]
    if b"\n" not in data[end:]:
        warn(f"{path} lacks its final newline, so its last {header.names[-1]} may be cut short.")
    return data


def _parse(path: Path, data: bytes, header: _Header, wanted: list[str]) -> pd.DataFrame:
    """The named columns as numbers, indexed by their line in the file."""
    # pandas refuses surplus cells in any row but the first, where it takes them for an index.
    first_row = data[header.end + 1 : 2 * HEADER_WITHIN_BYTES].partition(b"\n")[0]
    (cells,) = csv.reader([first_row.decode(errors="replace")], delimiter=header.separator)
    if len(cells) > len(header.names):
        raise UserError(
            f"{path} is damaged: line {header.line + 1} has more cells than the header."
        )
    decimal = "." if DECIMAL_POINT.search(data, header.end) else ","
    try:
        table = pd.read_csv(
            io.BytesIO(data),
            sep=header.separator,
            decimal=decimal,
            names=[name or index for index, name in enumerate(header.names)],
            skiprows=header.line,
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding_errors="replace",
        )
    except pd.errors.ParserError as error:
        raise UserError(f"{path} is damaged: {str(error).split('error: ')[-1].strip()}.") from error
    table.index = pd.RangeIndex(len(table)) + header.line + 1
    # Unwanted numbers are checked too: a 12,5 among them shows that a step of 1.000 is not 1.
    kept = [n for n in header.names if n in ("step", *wanted) or (n and not _is_remarks(table[n]))]
    return pd.DataFrame({name: _numbers(path, table[name], decimal) for name in kept}, copy=False)


def _is_remarks(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "iuf" and not cells.astype(str).str.match(r"-?[\d.,]+$").any()


def _numbers(path: Path, cells: pd.Series, decimal: str) -> pd.Series:
    if cells.dtype.kind in "iuf":
        return cells
    text = cells.dropna().astype(str).str.strip()
    text = text[text != ""]
    numbers = pd.to_numeric(text.str.replace(decimal, "."), errors="coerce")
    if numbers.isna().any():
        line, cell = next(iter(text[numbers.isna()].items()))
        raise UserError(
            f"{path}, line {line}: {cells.name} is {cell[:40]!r}, which is not a plain "
            "number. Save numbers with one kind of decimal mark and no thousands separator."
        )
    return numbers.astype(float).reindex(cells.index)


def _in_training_order(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    if table["step"].dtype.kind == "f":
        table = table.dropna(how="all")
        broken = table["step"] % 1 != 0
        if broken.any():
            raise UserError(f"{path}, line {broken.idxmax()}: step is not a whole number.")
        table = table.astype({"step": "int64"})
    order = [name for name in ("step", "episode") if name in table]
    if all(table[name].is_monotonic_increasing for name in order):
        return table
    return table.sort_values(order, kind="stable")
