"""A run's tables as TensorBoard events."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from rlrun.runs.folder import RunFolder, Table
from rlrun.runs.tables import read_table

SUFFIX = ".rlrun"


class Events:
    def __init__(self, folder: RunFolder) -> None:
        """They are written afresh from the CSVs, which resuming winds back, so no point doubles."""
        from torch.utils.tensorboard import SummaryWriter

        path = folder.path / "tensorboard"
        for file in path.glob(f"events.out.tfevents.*{SUFFIX}"):
            file.unlink()
        self._writer = SummaryWriter(
            str(path), max_queue=10_000, flush_secs=5, filename_suffix=SUFFIX
        )
        for table in get_args(Table):
            rows: Any = read_table(folder.table(table)).to_dict("records")
            self.append(table, rows)

    def append(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            for name, value in row.items():
                if (
                    name not in ("step", "episode", "seconds")
                    and value is not None
                    and value == value
                ):
                    self._writer.add_scalar(f"{table}/{name}", value, row["step"])

    def close(self) -> None:
        self._writer.close()
