"""A run's tables as TensorBoard events. They are only a copy, so training outlives them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

import pandas as pd
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from torch.utils.tensorboard import SummaryWriter

from rlrun.runs.folder import RunFolder, Table
from rlrun.runs.tables import Warn, read_table


class Events:
    def __init__(self, folder: RunFolder, warn: Warn) -> None:
        """Resuming winds the CSVs back, so TensorBoard drops its points and is given theirs."""
        self._path, self._warn = folder.path / "tensorboard", warn
        self._writer: Any = None
        with self._giving_up_on_failure():
            self._writer = SummaryWriter(self._path, purge_step=0, max_queue=10_000, flush_secs=5)
            # TensorBoard's server purges at every start but the first that it sees.
            start = Event(session_log=SessionLog(status=SessionLog.START))
            self._writer.file_writer.add_event(start)
        for table in get_args(Table):
            rows: Any = read_table(folder.table(table)).to_dict("records")
            self.append(table, rows)

    def append(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        with self._giving_up_on_failure():
            for row in rows if self._writer else ():
                for name, value in row.items():
                    if name not in ("step", "episode", "seconds") and pd.notna(value):
                        self._writer.add_scalar(f"{table}/{name}", value, row["step"])

    def close(self) -> None:
        with self._giving_up_on_failure():
            if self._writer:
                self._writer.close()

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Where TensorFlow is installed, its own are not OSErrors.
            self._writer = None
            self._warn(f"Cannot write {self._path}, so the run goes on without it: {error}")
