"""Appending to one of a run's CSV files, and winding it back to where a save left it."""

import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rlrun.errors import UserError
from rlrun.runs.files import replacing, writing

Row = Mapping[str, float | None]


class CsvLog:
    def __init__(self, path: Path, columns: list[str]) -> None:
        self.path, self.columns = path, columns
        self._rows = self._size = self._checksum = 0

    def start(self) -> None:
        header = (",".join(self.columns) + "\n").encode()
        with writing(self.path):
            self.path.write_bytes(header)
        self._rows, self._size, self._checksum = 0, len(header), zlib.crc32(header)

    def append(self, rows: Sequence[Row]) -> None:
        if not rows:
            return
        data = "".join(map(self._line, rows)).encode()
        with writing(self.path):
            try:
                with self.path.open("ab") as file:
                    file.write(data)
            except OSError:
                os.truncate(self.path, self._size)  # A full disk must not leave half a row.
                raise
        self._rows, self._size = self._rows + len(rows), self._size + len(data)
        self._checksum = zlib.crc32(data, self._checksum)

    def mark(self) -> tuple[int, int, int]:
        """Put the rows so far on the disk for certain, and say how to find this point again."""
        with writing(self.path), self.path.open("ab") as file:
            os.fsync(file.fileno())
        return self._rows, self._size, self._checksum

    def rewind(self, mark: tuple[int, int, int]) -> None:
        self._rows, self._size, self._checksum = mark
        if not self.path.is_file():
            raise UserError(f"{self.path} is missing. Put it back to resume this run.")
        with writing(self.path), self.path.open("r+b") as file:
            if zlib.crc32(file.read(self._size)) == self._checksum:
                file.truncate(self._size)
                return
        lines = map(self._line, self._rows_as_saved_again())
        data = "".join([",".join(self.columns), "\n", *lines]).encode()
        with replacing(self.path) as rewritten:
            rewritten.write(data)
        self._size, self._checksum = len(data), zlib.crc32(data)

    def _rows_as_saved_again(self) -> list[Any]:
        """A spreadsheet or an editor has changed the bytes, so go by the count of rows."""
        from rlrun.runs.tables import read_table  # Loads pandas.

        table = read_table(self.path)
        if len(table) < self._rows or set(table.columns) != set(self.columns):
            raise UserError(
                f"{self.path} has been edited: it should have {self._rows} rows or more, and just "
                f"the columns {', '.join(self.columns)}. Put those back to resume this run."
            )
        table = table.head(self._rows)
        return table.astype(object).where(table.notna(), None).to_dict("records")

    def _line(self, row: Row) -> str:
        return (
            ",".join(["" if row[name] is None else str(row[name]) for name in self.columns]) + "\n"
        )
