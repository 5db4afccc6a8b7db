"""Rendering shared by the built-in environments. pygame is imported only to draw."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

if TYPE_CHECKING:
    import pygame


def draw_disc(
    surface: pygame.Surface, colour: Any, centre: tuple[float, float], radius: float
) -> None:
    """With a smooth edge. pygame-ce has `aacircle`, and the pygame that may replace it does not."""
    surface.blit(*_disc(surface.get_size(), colour, centre, radius))


@lru_cache(8)  # Some discs stand still.
def _disc(
    room: tuple[int, int], colour: Any, centre: tuple[float, float], radius: float
) -> tuple[pygame.Surface, tuple[int, int]]:
    import pygame

    xs, ys = (
        np.arange(max(0, int(middle - radius - 1)), min(size, int(middle + radius + 2)))
        for middle, size in zip(centre, room, strict=True)
    )
    distances = np.hypot(xs[:, None] + 0.5 - centre[0], ys + 0.5 - centre[1])
    disc = pygame.Surface((len(xs), len(ys)), pygame.SRCALPHA)
    disc.fill(colour)
    pygame.surfarray.pixels_alpha(disc)[:] = 255 * (radius + 0.5 - distances).clip(0, 1)
    return disc, (xs[0], ys[0])


class DrawnEnv(gymnasium.Env):
    """An environment that offers both render modes, given `picture_size` and `draw`."""

    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 30}  # noqa: RUF012
    picture_size: tuple[int, int]  # width, height

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self._clock: pygame.time.Clock | None = None

    def draw(self, surface: pygame.Surface) -> None:
        """Paint the present state over the whole surface, whatever its size."""
        raise NotImplementedError

    def picture(self, size: tuple[int, int]) -> np.ndarray:
        import pygame

        pixels = np.empty((size[1], size[0], 3), np.uint8)
        self.draw(pygame.image.frombuffer(pixels.data, size, "RGB"))
        return pixels

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return self.picture(self.picture_size)
        self.refresh_window()
        return None

    def refresh_window(self) -> None:
        """Gymnasium expects `reset` and `step` to draw by themselves in human mode."""
        if self.render_mode != "human":
            return
        import pygame

        if self._clock is None:
            pygame.display.init()
            self._window = pygame.display.set_mode(self.picture_size)
            self._clock = pygame.time.Clock()
        self.draw(self._window)
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self.metadata["render_fps"])

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
