"""PuckWorld, from Ye Qiang's textbook after Karpathy's REINFORCEjs: chase a target that jumps."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from rlrun.envs.drawn import DrawnEnv, draw_disc

if TYPE_CHECKING:
    import pygame

RADIUS = 0.05
DAMPING = 0.95
THRUST = 0.002
TOP_SPEED = 0.04  # Where damping cancels thrust.
TARGET_LIFETIME = 100
LOOKAHEAD = 6  # Steps.
DIRECTIONS = ((-1, 0), (1, 0), (0, 1), (0, -1), (0, 0))  # left, right, up, down, coast


def move(position: float, velocity: float, direction: int) -> tuple[float, float]:
    """One step along one axis."""
    position += velocity
    velocity = DAMPING * velocity + THRUST * direction
    # Always inward: flipping the sign instead would pin a puck that thrusts away from the wall.
    if position < RADIUS:
        return RADIUS, abs(velocity) / 2
    if position > 1 - RADIUS:
        return 1 - RADIUS, -abs(velocity) / 2
    return position, velocity


class PuckWorld(DrawnEnv):
    """The textbook's prose: every step costs the distance to the target."""

    picture_size = (240, 240)

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.action_space = spaces.Discrete(len(DIRECTIONS))
        self.observation_space = spaces.Box(
            np.array([0, 0, -TOP_SPEED, -TOP_SPEED, 0, 0], np.float32),
            np.array([1, 1, TOP_SPEED, TOP_SPEED, 1, 1], np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.x, self.y = self.np_random.uniform(RADIUS, 1 - RADIUS, 2).tolist()
        self.vx = self.vy = 0.0
        self.target = self.np_random.random(2).tolist()
        self.steps = 0
        return self._observe(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        along_x, along_y = DIRECTIONS[action]
        self.x, self.vx = move(self.x, self.vx, along_x)
        self.y, self.vy = move(self.y, self.vy, along_y)
        self.steps += 1
        if self.steps % TARGET_LIFETIME == 0:
            self.target = self.np_random.random(2).tolist()
        reward, terminated = self._judge(math.dist((self.x, self.y), self.target))
        return self._observe(), reward, terminated, False, {}

    def reference_action(self) -> int:
        """A simple controller's, which `env.solved_return=reference` measures agents against."""
        along_x = self.target[0] - self.x - LOOKAHEAD * self.vx
        along_y = self.target[1] - self.y - LOOKAHEAD * self.vy
        return int(along_x > 0) if abs(along_x) > abs(along_y) else 3 - (along_y > 0)

    def _judge(self, distance: float) -> tuple[float, bool]:
        return -distance, False

    def _observe(self) -> np.ndarray:
        self.refresh_window()
        return np.array((self.x, self.y, self.vx, self.vy, *self.target), np.float32)

    def draw(self, surface: pygame.Surface) -> None:
        width, height = surface.get_size()
        surface.fill((0, 0, 0))
        discs = ((self.target, (255, 140, 0), 0.075), ((self.x, self.y), (0, 140, 255), RADIUS))
        for (x, y), colour, radius in discs:
            draw_disc(surface, colour, (x * width, (1 - y) * height), radius * width)


class PuckWorldBook(PuckWorld):
    """The textbook's code: the episode ends when the puck covers the target."""

    def _judge(self, distance: float) -> tuple[float, bool]:
        return RADIUS - distance, distance <= RADIUS
