"""Playing whole episodes: for a score, for a clip, or against a person."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rlrun.driver.driver import Driver
from rlrun.errors import StepError
from rlrun.policies.players import Strategy, seat_in
from rlrun.randomness import seed_globals

NEGLIGIBLE = 0.01  # A cut episode's missing rewards may weigh this much in a state's value.
LOOPS = 5  # Visits to an episode's last state that show it going round.


@dataclass
class Episode:
    score: float = 0.0
    # For each step:
    rewards: list[float] = field(default_factory=list)  # As trained on.
    values: list[float | None] = field(default_factory=list)  # max Q, before it.
    signs: list[int] = field(default_factory=list)  # 0 where value ends, -1 where the turn passes.
    states: list[int] = field(default_factory=list)  # A checksum of the state before it.
    info: dict[str, float] = field(default_factory=dict)

    @property
    def was_cut(self) -> bool:
        return bool(self.signs[-1])

    @property
    def went_round(self) -> bool:
        """It was cut while coming back to one state, with no reward on the way."""
        visits = [at for at, state in enumerate(self.states) if state == self.states[-1]]
        return self.was_cut and len(visits) >= LOOPS and max(self.rewards[visits[-LOOPS] :]) <= 0

    def predicted_and_realised(self, gamma: float) -> Iterator[tuple[float, float]]:
        """For each valued state whose discounted return is known, last state first."""
        realised, unknown = 0.0, 1.0
        steps = list(zip(self.rewards, self.values, self.signs, strict=True))
        for reward, value, sign in reversed(steps):
            realised, unknown = reward + sign * gamma * realised, abs(sign) * gamma * unknown
            if value is not None and unknown < NEGLIGIBLE:
                yield value, realised


def play_episodes(
    driver: Driver, strategy: Strategy, seeds: Sequence[int]
) -> Iterator[list[Episode]]:
    """One in each copy, side by side. Gives them before each step, and once more at the end."""
    seed_globals(seeds[0])
    driver.call("reset", [(seed,) for seed in seeds])
    episodes, copies = [Episode() for _ in seeds], driver.copies
    players = [strategy(copy, seed) for copy, seed in zip(copies, seeds, strict=False)]
    playing = list(range(len(seeds)))
    while playing:
        moves = [(turn, *players[turn]()) for turn in playing]
        yield episodes
        if driver.works_ahead:
            driver.prepare((turn, action) for turn, action, _ in moves)
        for turn, action, value in moves:
            copy, episode = copies[turn], episodes[turn]
            if value is not None and not math.isfinite(value):
                raise StepError("the network's Q-values are not finite. Try a lower agent.lr")
            episode.values.append(value)
            episode.states.append(zlib.crc32(copy.rows[0]))
            reward, terminated, over = copy.step(action)
            episode.rewards.append(reward)
            episode.signs.append(0 if terminated else -1 if copy.passed else 1)
            if over:
                playing.remove(turn)
                is_second = driver.blueprint.interface.players == 2 and seat_in(seeds[turn])
                episode.score = 0.0 - copy.episode_return if is_second else copy.episode_return
                episode.info = copy.logged_info()
    yield episodes
