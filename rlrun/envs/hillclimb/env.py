"""The rules of Hill Climb, and what an agent sees of it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pymunk
from gymnasium import spaces

from rlrun.envs.drawn import DrawnEnv
from rlrun.envs.hillclimb.car import (
    COAST,
    HEAD,
    HEAD_RADIUS,
    RIDE_HEIGHT,
    TOP_SPIN,
    WHEEL_RADIUS,
    Car,
)
from rlrun.envs.hillclimb.ground import TURF, Ground
from rlrun.envs.hillclimb.scene import FULL_TANK, STEPS_PER_SECOND, Scene
from rlrun.envs.hillclimb.track import COIN_HEIGHT, COINS, FINISH, FUEL_CANS, Track

if TYPE_CHECKING:
    import pygame

TICKS_PER_STEP = 3
TICK = 1 / (STEPS_PER_SECOND * TICKS_PER_STEP)
GRAVITY = 12.0

CAN = 7 * STEPS_PER_SECOND
COIN_REACH = 1.5
COIN_BONUS = 0.25
CRASH_PENALTY = 20.0
TOUCHING = WHEEL_RADIUS + TURF + 0.06

LOOK_AT = (0, -2, 2, 4, 6, 9, 12, 16, 20)  # metres ahead
# The observation is each quantity in these units.
UNITS = np.array(
    [1, 1, 3, 15, 10, TOP_SPIN, TOP_SPIN, 1, 1, FULL_TANK, *(4 + abs(x) / 2 for x in LOOK_AT)],
    np.float32,
)
_HIGH = np.full_like(UNITS, 3)
_LOW = -_HIGH
_REFUEL_AT = (*FUEL_CANS, math.inf)
_COIN_AT = (*COINS, math.inf)


class HillClimb(Scene, DrawnEnv):
    """Actions: 0 coast, 1 gas, 2 brake or reverse. In the air, gas lifts the nose; brake drops it.

    Observation, each entry scaled to about [-1, 1]:

    - 0-2: the sine and cosine of the pitch, and its rate
    - 3-4: velocity, forwards and upwards
    - 5-6: the spin of the rear and front wheels
    - 7-8: whether each of them touches the ground
    - 9: fuel
    - 10-18: the ground's height relative to the car, at each distance in `LOOK_AT`

    `info` has `distance` in metres and, on the last step, `ending`: crash, finish or fuel.
    """

    metadata = {**DrawnEnv.metadata, "render_fps": STEPS_PER_SECOND}  # noqa: RUF012
    picture_size = (640, 360)

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(_LOW, _HIGH)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.track = Track(self.np_random)
        # A used space remembers contacts and impulses, which would leak into the next episode.
        self._space = pymunk.Space()
        self._space.gravity = 0, -GRAVITY
        self._space.collision_slop = 0.01
        self._ground = Ground(self._space, self.track)
        self.car = Car(self._space, TURF)
        self.action = COAST
        self.distance = 0.0
        self.fuel = FULL_TANK
        self.cans_taken = 0
        self.coins_taken = set()
        self._coins_passed = 0
        self.ending = None
        self.refresh_window()
        return self._observe(*self.car.chassis.position), {"distance": 0.0}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.action = int(action)
        self.car.control(self.action, self._flying)
        for _ in range(TICKS_PER_STEP):
            self._space.step(TICK)
        x, y = self.car.chassis.position
        self._ground.follow(x)

        reward = x - self.distance + COIN_BONUS * self._take_coins(x, y)
        self.distance = x
        self.fuel -= 1
        if x >= _REFUEL_AT[self.cans_taken]:
            self.cans_taken += 1
            self.fuel = min(self.fuel + CAN, FULL_TANK)

        if self._head_touches(x, y):
            self.ending = "crash"
            reward -= CRASH_PENALTY
        elif x >= FINISH:
            self.ending = "finish"
        elif self.fuel <= 0:
            self.ending = "fuel"
        info: dict[str, Any] = {"distance": x}
        if self.ending:
            info["ending"] = self.ending
        self.refresh_window()
        return self._observe(x, y), reward, self.ending is not None, False, info

    def draw(self, surface: pygame.Surface) -> None:
        from rlrun.envs.hillclimb.art.picture import draw

        draw(self, surface)

    def _head_touches(self, x: float, y: float) -> bool:
        # Not a collision callback, whose reference cycle would keep old spaces in memory.
        pitch = self.car.chassis.angle
        sin, cos = math.sin(pitch), math.cos(pitch)
        along, up = HEAD
        clearance = self.track.clearance(x + along * cos - up * sin, y + along * sin + up * cos)
        return clearance < HEAD_RADIUS + TURF

    def _take_coins(self, x: float, y: float) -> int:
        """Each coin is won or lost as the car's nose first reaches it."""
        taken = 0
        while (coin := _COIN_AT[self._coins_passed]) <= x + COIN_REACH:
            self._coins_passed += 1
            if abs(y - self.track.height(coin) - COIN_HEIGHT) <= COIN_REACH:
                self.coins_taken.add(int(coin))
                taken += 1
        return taken

    def _observe(self, x: float, y: float) -> np.ndarray:
        track, chassis = self.track, self.car.chassis
        rear, front = self.car.wheels
        rear_touches = track.clearance(*rear.position) < TOUCHING
        front_touches = track.clearance(*front.position) < TOUCHING
        self._flying = not (rear_touches or front_touches)
        pitch = chassis.angle
        forwards, upwards = chassis.velocity
        state = [
            math.sin(pitch),
            math.cos(pitch),
            chassis.angular_velocity,
            forwards,
            upwards,
            -rear.angular_velocity,
            -front.angular_velocity,
            float(rear_touches),
            float(front_touches),
            self.fuel,
            *track.heights(x, LOOK_AT, above=y - RIDE_HEIGHT - TURF),
        ]
        return np.maximum(np.minimum(np.array(state, np.float32) / UNITS, _HIGH), _LOW)
