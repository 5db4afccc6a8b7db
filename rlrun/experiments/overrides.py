"""One word of the command line, such as `agent.lr=1e-3,1e-2`, as plain data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

MOST_JOBS = 20_000


class Choice(NamedTuple):
    text: str  # As Hydra would read it again.
    value: Any


class Span(NamedTuple):
    """An `interval`, or a `range` from its first value to its last."""

    low: float
    high: float
    step: float | None
    log: bool


@dataclass
class Override:
    key: str
    prefix: str  # The key as it was written, with any +, ++ or ~.
    choices: list[Choice]  # None for an interval.
    is_sweep: bool = False
    span: Span | None = None

    def word(self, choice: Choice) -> str:
        return f"{self.prefix}={choice.text}" if choice.text else self.prefix


Picks = list[tuple[Override, Choice]]  # One value for each override.


def words_of(picks: Picks) -> list[str]:
    return [override.word(choice) for override, choice in picks]


def settings_among(picks: Picks) -> Picks:
    """Those that go into a run's config. The others say how to launch it."""
    return [pick for pick in picks if not pick[0].key.startswith(("hydra", "search"))]
