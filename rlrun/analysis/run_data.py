"""One run as the analysis sees it: its record, and its tables on demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlrun.analysis.labels import Settings, as_settings
from rlrun.config import experiment, horizon
from rlrun.errors import UserError
from rlrun.runs.folder import Record, RunFolder, Table
from rlrun.runs.tables import Warn, read_columns, read_table


@dataclass
class RunData:
    folder: RunFolder
    record: Record
    warn: Warn

    @cached_property
    def settings(self) -> Settings:
        values = experiment(self.record.config)
        limits = values.get("env.max_episode_steps"), values.pop("schedule.eval_max_steps", None)
        if not all(isinstance(limit, int | None) for limit in limits):
            raise UserError(f"{self.folder.path}/run.json is damaged: a step limit is no number.")
        if self.record.stopped_by == "callback":  # It is no seed of the runs that went on.
            values["stopped_at"] = self.record.step
        return as_settings(values | {"horizon": horizon(*limits)})

    @property
    def has_reference(self) -> bool:
        return self.settings.get("env.solved_return") == "reference"

    @property
    def is_game(self) -> bool:
        return self.settings.get("env.opponent", "null") != "null"

    @property
    def is_guided(self) -> bool:
        return self.settings.get("agent.guide", "null") != "null"

    @property
    def holds_data_out(self) -> bool:
        return any(key.startswith("env.eval_kwargs.") for key in self.settings)

    @property
    def finished(self) -> bool:
        return self.record.status == "finished"

    @property
    def solved_return(self) -> float | None:
        is_registered = "env.solved_return" in self.record.config.get("derived", {})
        if self.has_reference or (is_registered and self.finished):  # Its evaluation may drop it.
            return self.record.threshold
        try:
            return float(self.settings["env.solved_return"])
        except KeyError, ValueError:
            return None

    def columns(self, table: Table) -> list[str]:
        return read_columns(self.folder.table(table)) if self._has(table) else []

    def read(self, table: Table, columns: Sequence[str]) -> dict[str, np.ndarray]:
        """Columns as floats, NaN where not finite. They are empty if the run never got that far."""
        names = list(dict.fromkeys(["step", *columns]))
        if not self._has(table):
            return {name: np.empty(0) for name in names}
        path = self.folder.table(table)
        rows = read_table(path, names, self.warn)
        values = {name: rows[name].to_numpy(float, copy=True) for name in names}
        for column in values.values():
            column[np.isinf(column)] = np.nan
        if table == "eval" and self.finished and values["step"].max(initial=-1) < self.record.step:
            raise UserError(
                f"{path} is cut short: it lacks the final evaluation, at step {self.record.step}. "
                "Restore the file, or leave this run out."
            )
        return values

    def _has(self, table: Table) -> bool:
        """Whether to expect a table. Only a finished run is damaged by lacking one."""
        path = self.folder.table(table)
        return self.finished or (path.is_file() and path.stat().st_size > 0)
