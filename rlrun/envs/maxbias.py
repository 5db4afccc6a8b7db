"""Sutton and Barto's Example 6.7, where the maximum of noisy estimates misleads Q-learning."""

from typing import TYPE_CHECKING, Any

from gymnasium import spaces

from rlrun.envs.drawn import DrawnEnv, draw_disc

if TYPE_CHECKING:
    import pygame

A, B = 0, 1


class MaxBias(DrawnEnv):
    """From A, action 0 leads to B and the rest end with nothing. From B, all pay N(-0.1, 1)."""

    picture_size = (240, 120)

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.observation_space = spaces.Discrete(2)
        self.action_space = spaces.Discrete(10)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = A
        self.refresh_window()
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.state == B:
            return B, self.np_random.normal(-0.1, 1), True, False, {}
        self.state = B if action == 0 else A
        self.refresh_window()
        return self.state, 0.0, self.state == A, False, {}

    def draw(self, surface: pygame.Surface) -> None:
        import pygame

        width, height = surface.get_size()
        centres = {A: (0.7 * width, height / 2), B: (0.3 * width, height / 2)}
        surface.fill("white")
        pygame.draw.line(surface, "gray", centres[A], centres[B], 3)
        for state, centre in centres.items():
            colour = "darkorange" if state == self.state else "gray"
            draw_disc(surface, colour, centre, height / 5)
