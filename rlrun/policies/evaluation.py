"""What some episodes add up to, and how sure that is."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from rlrun.policies.episodes import Episode

TAIL = 0.025  # On each side of an interval.

Interval = tuple[float, float]


def mean_interval(scores: Sequence[float] | np.ndarray) -> Interval | None:
    """Student's 95% interval, which takes two episodes."""
    if len(scores) < 2:
        return None
    margin = stdtrit(len(scores) - 1, 1 - TAIL) * np.std(scores, ddof=1) / math.sqrt(len(scores))
    return float(np.mean(scores) - margin), float(np.mean(scores) + margin)


def share_interval(share: float, count: int) -> Interval:
    """Wilson's 95% interval, which has a width even when every game is won."""
    prior = float(ndtri(1 - TAIL)) ** 2 / count
    margin = math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = ((share + prior / 2 + side * margin) / (1 + prior) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


class Evaluation:
    """Running totals, so that a long evaluation need not keep its episodes."""

    def __init__(self, gamma: float, players: int = 1, cap: float = math.inf) -> None:
        """`cap` is the length at which evaluation cuts an episode that would have gone on."""
        self._gamma, self._players, self._cap = gamma, players, cap
        self.scores: list[float] = []
        self.steps = self.went_round = 0
        self.seeds = range(0)
        self.threshold: float | None = None
        self._info: dict[str, list[float]] = defaultdict(list)
        self._distinct: set[int] = set()
        self._capped = self._counted = self._valued = 0
        self._every_value = self._predicted = self._realised = 0.0

    def add(self, episode: Episode) -> None:
        self.scores.append(episode.score)
        self.steps += len(episode.rewards)
        self.went_round += episode.went_round
        self._capped += episode.was_cut and len(episode.rewards) >= self._cap
        if self.repeats:
            self._distinct.add(hash((*episode.states, *episode.rewards, episode.score)))
        values = [value for value in episode.values if value is not None]
        self._every_value += sum(values)
        self._valued += len(values)
        for name, value in episode.info.items():
            self._info[name].append(value)
        for predicted, realised in episode.predicted_and_realised(self._gamma):
            self._predicted += predicted
            self._realised += realised
            self._counted += 1

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))

    @property
    def is_solved(self) -> bool:
        return self.threshold is not None and self.score >= self.threshold

    @property
    def repeats(self) -> bool:
        """Whether all were the same episode or, with two players, the same from each seat."""
        return len(self._distinct) <= self._players

    def summary(self) -> dict[str, Any]:
        counted, signs = self._counted, np.sign(self.scores).tolist()
        everywhere = self._every_value / self._valued if self._valued else None
        outcomes = {"wins": signs.count(1), "draws": signs.count(0), "losses": signs.count(-1)}
        return {
            "return_mean": self.score,
            "return_std": float(np.std(self.scores)),
            "length_mean": self.steps / len(self.scores),
            "q_predicted": self._predicted / counted if counted else everywhere,
            "q_realised": self._realised / counted if counted else None,
            "episodes": len(self.scores),
            "capped": self._capped,
            "threshold": self.threshold,
            **(outcomes if self._players == 2 else {}),
            **{name: fmean(values) for name, values in self._info.items()},
        }

    def interval(self, return_range: Sequence[float] | None) -> Interval | None:
        """Equal scores are no certainty: a return that training saw may yet come."""
        if self.repeats:
            return None
        known, score = [*(return_range or ()), min(self.scores), max(self.scores)], self.score
        if not math.isclose(min(self.scores), max(self.scores)):
            low, high = mean_interval(self.scores) or (score, score)
            stake = max(map(abs, known)) if self._players == 2 else math.inf
            return max(low, -stake), min(high, stake)
        if math.isclose(min(known), max(known)):
            return None
        unseen = 1 - TAIL ** (1 / len(self.scores))
        return score - unseen * (score - min(known)), score + unseen * (max(known) - score)

    def points(self) -> dict[str, Any]:
        """For a game: its outcomes, and our share of the points, where a draw is worth half."""
        if self._players == 1:
            return {}
        summary, count = self.summary(), len(self.scores)
        share = (summary["wins"] + summary["draws"] / 2) / count
        low, high = (None, None) if self.repeats else share_interval(share, count)
        outcomes = {name: summary[name] for name in ("wins", "draws", "losses")}
        return outcomes | {"points": share, "points_low": low, "points_high": high}

    def notes(self, horizon: int, is_held_out: bool) -> Iterator[str]:
        count = len(self.scores)
        if self._capped:
            yield (
                f"{self._capped} of {count} evaluation episodes had not ended after {horizon:,} "
                "steps, and were capped there. schedule.eval_max_steps sets that limit."
            )
        if not self.repeats or count <= self._players:
            return
        if self._players == 2:
            yield (
                "From each seat, every game was the same one, so the score has no interval. "
                "Have the opponent choose at random between moves that it likes equally."
            )
            return
        same = "Every evaluation episode was the same one, so the score has no interval."
        seen = (
            " Training saw that episode too, and may have learnt it by heart. If the task should "
            "vary, draw it in reset, or set other data aside with env.eval_kwargs."
        )
        yield same if is_held_out else same + seen
