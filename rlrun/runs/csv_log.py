"""Appending to one of a run's CSV files, and winding it back to where a save left it."""

import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rlrun.errors import UserError
from rlrun.runs.files import patiently, replacing, sync, writing

Row = Mapping[str, Any]
# Of the file: its rows, bytes, checksum and columns. Then the rows that it has yet to be given.
Mark = tuple[int, int, int, list[str] | None, Sequence[Row]]


class CsvLog:
    """Excel on Windows locks a file that it shows. Rows then wait here, and in a save."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        self.path, self.columns = path, columns
        self._rows = self._size = self._checksum = 0
        self._waiting: list[Row] = []

    def start(self) -> None:
        header = self._header()
        with writing(self.path):
            patiently(lambda: self.path.write_bytes(header))
        self._rows, self._size, self._checksum = 0, len(header), zlib.crc32(header)

    def append(self, rows: Sequence[Row]) -> None:
        self._waiting += rows
        with writing(self.path), suppress(PermissionError):
            self._write_waiting()

    def finish(self) -> None:
        with writing(self.path):
            patiently(self._write_waiting)

    def _write_waiting(self) -> None:
        if not self._waiting:
            return
        # Whether an environment reports is_success shows only as an episode ends.
        names = set().union(*self._waiting) - set(self.columns)
        new = sorted(name for name in names if name.startswith("info_"))
        with self.path.open("ab") as file:
            if not new:
                data = self._lines(self._waiting)
                try:
                    file.write(data)
                    file.flush()
                except OSError:
                    os.truncate(self.path, self._size)  # A full disk must not leave half a row.
                    raise
                self._size += len(data)
                self._checksum = zlib.crc32(data, self._checksum)
        if new:
            rows = self._read_back()
            self.columns = self.columns + new
            self._rewrite(rows + self._waiting)
        self._rows, self._waiting = self._rows + len(self._waiting), []

    def mark(self) -> Mark:
        """Put the rows so far on the disk for certain, and say how to find this point again."""
        with writing(self.path), suppress(PermissionError), self.path.open("ab") as file:
            sync(file.fileno())
        return self._rows, self._size, self._checksum, self.columns, self._waiting

    def rewind(self, mark: Mark) -> None:
        self._rows, self._size, self._checksum, columns, waiting = mark
        self.columns, self._waiting = columns or self.columns, list(waiting)
        if not self.path.is_file():
            raise UserError(f"{self.path} is missing. Put it back to resume this run.")
        with writing(self.path), self.path.open("r+b") as file:
            if zlib.crc32(file.read(self._size)) == self._checksum:
                file.truncate(self._size)
                return
        self._rewrite(self._read_back())  # A spreadsheet or an editor has changed the bytes.

    def _rewrite(self, rows: Iterable[Row]) -> None:
        data = self._header() + self._lines(rows)
        with replacing(self.path) as file:
            file.write(data)
        self._size, self._checksum = len(data), zlib.crc32(data)

    def _read_back(self) -> list[Any]:
        if not self._rows:
            return []
        from rlrun.runs.tables import read_table  # Loads pandas.

        table = read_table(self.path)
        found = {name for name in table.columns if name in self.columns or name[:5] != "info_"}
        if len(table) < self._rows or found != set(self.columns):
            raise UserError(
                f"{self.path} has been edited: it should have {self._rows} rows or more, and just "
                f"the columns {', '.join(self.columns)}. Put those back to resume this run."
            )
        table = table.head(self._rows)
        return table.astype(object).where(table.notna(), None).to_dict("records")

    def _header(self) -> bytes:
        return (",".join(self.columns) + "\n").encode()

    def _lines(self, rows: Iterable[Row]) -> bytes:
        cells = (map(row.get, self.columns) for row in rows)
        lines = (",".join(["" if cell is None else str(cell) for cell in row]) for row in cells)
        return "".join(line + "\n" for line in lines).encode()
