"""The rows of a run's three tables, gathered until they are written."""

import math
from time import monotonic
from typing import Any

from rlrun.adapters.adapter import EnvAdapter
from rlrun.config import Config
from rlrun.runs.folder import Table

Row = dict[str, Any]


def columns(config: Config) -> dict[Table, list[str]]:
    env = config.env
    logged = [f"info_{key}" for key in env.log_info]
    shaped = ["shaped_return"] if env.shaping != "none" or env.wrappers else []
    threshold = ["threshold"] if env.solved_return == "reference" else []
    guided = ["guided"] if config.agent.guide else []
    outcomes = ["wins", "draws", "losses"] if env.opponent else []
    gap = ["training_return"] if env.eval_kwargs else []
    episode = ["step", "episode", "episode_return", "episode_length", "seconds"]
    evaluation = ["step", "return_mean", "return_std", "length_mean", "q_predicted", "q_realised"]
    evaluation += ["episodes", "capped", "episode", "seconds"]
    return {
        "episodes": [*episode, *shaped, *guided, *logged],
        "train": ["step", "epsilon", "lr", "loss", "q_mean", "steps_per_second", "seconds"],
        "eval": [*evaluation, *threshold, *outcomes, *gap, *logged],
    }


class Metrics:
    def __init__(self) -> None:
        self.episodes = 0
        self.returns: tuple[float, float] | None = (math.inf, -math.inf)  # The lowest and highest.
        self.latest_length = self.longest = 0
        self._rows: dict[Table, list[Row]] = {"episodes": [], "train": [], "eval": []}
        self._started = monotonic()
        self._loss = self._q = self._logged_seconds = 0.0
        self._updates = self._logged_step = 0

    @property
    def seconds(self) -> float:
        return round(monotonic() - self._started, 4)

    def episode(self, step: int, env: EnvAdapter, guided: bool) -> None:
        self.episodes += 1
        self.latest_length, self.longest = env.length, max(self.longest, env.length)
        if self.returns:
            score, (lowest, highest) = env.episode_return, self.returns
            self.returns = min(lowest, score), max(highest, score)
        self._rows["episodes"].append(
            {
                "step": step,
                "episode": self.episodes,
                "episode_return": env.episode_return,
                "episode_length": env.length,
                "seconds": self.seconds,
                "shaped_return": env.shaped_return,
                "guided": int(guided),
                **env.logged_info(),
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

    def evaluation_row(self, step: int, summary: Row) -> Row:
        return summary | {"step": step, "episode": self.episodes, "seconds": self.seconds}

    def add_evaluation(self, row: Row) -> None:
        self._rows["eval"].append(row)

    def take_rows(self) -> dict[Table, list[Row]]:
        rows, self._rows = self._rows, {table: [] for table in self._rows}
        return rows

    def state(self) -> dict[str, Any]:
        interval = (self._loss, self._q, self._updates, self._logged_step, self._logged_seconds)
        return {
            "episodes": self.episodes,
            "returns": self.returns,
            "lengths": (self.latest_length, self.longest),
            "seconds": self.seconds,
            "interval": interval,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.episodes, self._started = state["episodes"], monotonic() - state["seconds"]
        self.latest_length, self.longest = state["lengths"]
        self.returns, interval = state["returns"], state["interval"]
        self._loss, self._q, self._updates, self._logged_step, self._logged_seconds = interval
