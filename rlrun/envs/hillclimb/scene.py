"""The state of an episode: what the environment changes, and what its art shows."""

from rlrun.envs.hillclimb.car import Car
from rlrun.envs.hillclimb.track import Track

STEPS_PER_SECOND = 15
FULL_TANK = 19 * STEPS_PER_SECOND  # steps: the engine burns fuel whatever the driver does


class Scene:
    track: Track
    car: Car
    action: int
    distance: float
    fuel: int
    cans_taken: int
    coins_taken: set[int]
    ending: str | None
