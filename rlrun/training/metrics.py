"""The rows of a run's three tables, gathered until they are written."""

from time import monotonic
from typing import Any

from rlrun.adapters.adapter import EnvAdapter
from rlrun.runs.folder import Table

Row = dict[str, float | None]


def columns(shaped: bool) -> dict[Table, list[str]]:
    episodes = "step episode episode_return episode_length seconds" + " shaped_return" * shaped
    return {
        "episodes": episodes.split(),
        "train": "step epsilon lr loss q_mean steps_per_second seconds".split(),  # noqa: SIM905
        "eval": [
            *("step", "return_mean", "return_std", "length_mean", "q_predicted", "q_realised"),
            *("episodes", "capped", "episode", "seconds"),
        ],
    }


class Metrics:
    def __init__(self) -> None:
        self.episodes = 0
        self._rows: dict[Table, list[Row]] = {"episodes": [], "train": [], "eval": []}
        self._started = monotonic()
        self._loss = self._q = self._logged_seconds = 0.0
        self._updates = self._logged_step = 0

    @property
    def seconds(self) -> float:
        return round(monotonic() - self._started, 4)

    def episode(self, step: int, env: EnvAdapter) -> None:
        self.episodes += 1
        self._rows["episodes"].append(
            {
                "step": step,
                "episode": self.episodes,
                "episode_return": env.episode_return,
                "episode_length": len(env.actions),
                "seconds": self.seconds,
                "shaped_return": env.shaped_return,
            }
        )

    def update(self, loss: float, q_mean: float) -> None:
        self._loss += loss
        self._q += q_mean
        self._updates += 1

    def interval(self, step: int, epsilon: float, lr: float) -> None:
        updates, seconds = self._updates, self.seconds
        speed = (step - self._logged_step) / max(seconds - self._logged_seconds, 1e-4)
        self._rows["train"].append(
            {
                "step": step,
                "epsilon": epsilon,
                "lr": lr,
                "loss": self._loss / updates if updates else None,
                "q_mean": self._q / updates if updates else None,
                "steps_per_second": round(speed, 1),
                "seconds": seconds,
            }
        )
        self._loss, self._q, self._updates = 0.0, 0.0, 0
        self._logged_step, self._logged_seconds = step, seconds

    def evaluation(self, step: int, summary: Row) -> None:
        when: Row = {"step": step, "episode": self.episodes, "seconds": self.seconds}
        self._rows["eval"].append(summary | when)

    def take_rows(self) -> dict[Table, list[Row]]:
        rows, self._rows = self._rows, {table: [] for table in self._rows}
        return rows

    def state(self) -> dict[str, Any]:
        interval = (self._loss, self._q, self._updates, self._logged_step, self._logged_seconds)
        return {"episodes": self.episodes, "seconds": self.seconds, "interval": interval}

    def restore(self, state: dict[str, Any]) -> None:
        self.episodes, self._started = state["episodes"], monotonic() - state["seconds"]
        self._loss, self._q, self._updates, self._logged_step, self._logged_seconds = state[
            "interval"
        ]
