"""Epsilon and the learning rate, as functions of the step."""

from rlrun.config import Config

# An exponential never reaches zero, so it aims for this share of its start instead.
SMALLEST_RATIO = 1e-3


class Schedules:
    def __init__(self, config: Config) -> None:
        schedule = config.schedule
        self._shape = schedule.epsilon_decay
        self._start, self._end = schedule.epsilon_start, schedule.epsilon_end
        self._epsilon_steps = schedule.epsilon_decay_steps or 0
        self._lr, self._lr_end_factor = config.agent.lr, schedule.lr_end_factor
        self._lr_steps = schedule.lr_decay_steps or 0

    def epsilon(self, step: int) -> float:
        if self._shape == "constant":
            return self._start
        if step >= self._epsilon_steps:
            return self._end
        progress = step / self._epsilon_steps
        if self._shape == "linear" or self._start == 0:
            return self._start + (self._end - self._start) * progress
        return self._start * (self._end / self._start or SMALLEST_RATIO) ** progress

    def progress(self, step: int) -> float:
        """How far the learning rate has come in its decay, from 0 to 1."""
        return step / self._lr_steps if step < self._lr_steps else 1.0

    def lr(self, progress: float) -> float:
        return self._lr * (1 + (self._lr_end_factor - 1) * progress)
