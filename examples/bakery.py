"""A bakery that decides each morning how much to bake. The guide in docs/your-environment.md."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

TRAY = 20  # Loaves.
DEMAND = (60, 55, 60, 70, 100, 150, 40)  # Loaves, on average, from Monday to Sunday.
RAIN_CHANCE, RAIN_FACTOR = 0.3, 0.6
COST, OVEN_COST = 1.8, 90.0  # For each loaf, and for lighting the oven at all.
FLOUR_A_WEEK = 28  # Trays' worth, delivered on Mondays. What is left over is lost.


class Bakery(gymnasium.Env):
    """Bread keeps for one more day, and the older loaves are sold first."""

    # The day of the week, whether rain is forecast, yesterday's loaves, and the flour.
    observation_space = spaces.Dict(
        day=spaces.Discrete(7),
        rain=spaces.Discrete(2),
        loaves=spaces.Box(0, 10 * TRAY, (1,)),
        flour=spaces.Box(0, FLOUR_A_WEEK, (1,)),
    )
    action_space = spaces.Discrete(11)  # Trays to bake.

    def __init__(self, price: float = 4.5) -> None:
        self.price = price

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.day, self.loaves, self.flour = 0, 0, FLOUR_A_WEEK
        self.baked = self.wasted = 0
        return self._morning()

    def step(self, trays: int) -> tuple[Any, float, bool, bool, dict]:
        fresh = TRAY * trays
        demand = self.np_random.poisson(DEMAND[self.day] * (RAIN_FACTOR if self.rain else 1))
        sold = min(demand, self.loaves + fresh)
        profit = self.price * sold - COST * fresh - OVEN_COST * (trays > 0)

        self.baked += fresh
        self.wasted += max(0, self.loaves - sold)
        self.loaves = min(fresh, self.loaves + fresh - sold)
        self.day = (self.day + 1) % 7
        self.flour = self.flour - trays if self.day else FLOUR_A_WEEK
        observation, info = self._morning()
        return observation, profit, False, False, info

    def _morning(self) -> tuple[Any, dict]:
        self.rain = int(self.np_random.random() < RAIN_CHANCE)
        observation = {
            "day": self.day,
            "rain": self.rain,
            "loaves": np.array([self.loaves], np.float32),
            "flour": np.array([self.flour], np.float32),
        }
        info = {
            "action_mask": np.arange(11) <= self.flour,  # No more than there is flour for.
            "waste": self.wasted / max(self.baked, 1),
        }
        return observation, info


def top_up(observation: dict, mask: np.ndarray) -> int:
    """A sensible rule: if the shelves will not last the day, bake for today and tomorrow."""
    day, loaves = observation["day"], observation["loaves"][0]
    today = DEMAND[day] * (RAIN_FACTOR if observation["rain"] else 1)
    if loaves >= 0.6 * today:
        return 0
    tomorrow = DEMAND[(day + 1) % 7] * (1 - RAIN_CHANCE * (1 - RAIN_FACTOR))
    return min(round((today + tomorrow - loaves) / TRAY), int(mask.sum()) - 1)
