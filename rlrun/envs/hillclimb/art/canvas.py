"""Drawing in metres, with y pointing up."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import pygame

Point = tuple[float, float]

INK, WHITE, RED, GOLD = "#232b3e", "#ffffff", "#ee4b3c", "#ffd23f"


@dataclass(frozen=True)
class Canvas:
    surface: pygame.Surface
    scale: float  # pixels a metre
    origin: Point  # in pixels
    angle: float = 0.0

    @property
    def size(self) -> Point:
        return self.surface.get_width() / self.scale, self.surface.get_height() / self.scale

    def span(self, margin: float) -> tuple[int, int]:
        """The first and last whole x in view, give or take `margin`."""
        left = -self.origin[0] / self.scale
        return math.floor(left - margin), math.ceil(left + self.size[0] + margin)

    def pixel(self, point: Point) -> Point:
        x, y = point
        cos, sin = self.scale * math.cos(self.angle), self.scale * math.sin(self.angle)
        return self.origin[0] + x * cos - y * sin, self.origin[1] - x * sin - y * cos

    def at(self, point: Point, angle: float = 0.0, zoom: float = 1.0) -> Canvas:
        return Canvas(self.surface, self.scale * zoom, self.pixel(point), self.angle + angle)

    @contextmanager
    def smoothed(self, centre: Point, reach: float) -> Iterator[Canvas]:
        """Antialias what is drawn within `reach` of `centre`."""
        x, y = self.pixel(centre)
        radius = math.ceil(reach * self.scale)
        box = pygame.Rect(round(x) - radius, round(y) - radius, 2 * radius, 2 * radius)
        box = box.clip(self.surface.get_rect())
        backdrop = self.surface.subsurface(box) if box else pygame.Surface((0, 0))
        large = pygame.transform.scale_by(backdrop, 2)
        left, top = self.origin[0] - box.x, self.origin[1] - box.y
        origin = left * 2, top * 2
        yield replace(self, surface=large, scale=self.scale * 2, origin=origin)
        # Not smoothscale, whose rounding darkens flat colours and would show the box.
        fine = pygame.surfarray.array3d(large).astype("uint16")
        total = fine[::2, ::2] + fine[1::2, ::2] + fine[::2, 1::2] + fine[1::2, 1::2]
        self.surface.blit(pygame.surfarray.make_surface(total // 4), box)

    def polygon(self, colour: str, points: Iterable[Point]) -> None:
        pygame.draw.polygon(self.surface, colour, [self.pixel(point) for point in points])

    def circle(self, colour: str, centre: Point, radius: float) -> None:
        pygame.draw.circle(self.surface, colour, self.pixel(centre), radius * self.scale)

    def box(self, colour: str, corner: Point, size: Point, rounding: float = 0.0) -> None:
        """An upright rectangle, from its lower left corner."""
        top_left = self.pixel((corner[0], corner[1] + size[1]))
        rect = (*top_left, size[0] * self.scale, size[1] * self.scale)
        pygame.draw.rect(self.surface, colour, rect, border_radius=int(rounding * self.scale))

    def stroke(self, colour: str, points: list[Point], width: float) -> None:
        for (x0, y0), (x1, y1) in pairwise(points):
            along = self.at((x0, y0), math.atan2(y1 - y0, x1 - x0))
            length, half = math.hypot(x1 - x0, y1 - y0), width / 2
            along.polygon(colour, [(0, -half), (length, -half), (length, half), (0, half)])
        for point in points:
            self.circle(colour, point, width / 2)

    def text(self, colour: str, words: str, at: Point, size: float, anchor: str = "center") -> None:
        pygame.font.init()
        image = _lettering(words, colour, max(4, round(size * self.scale)))
        self.surface.blit(image, image.get_rect(**{anchor: self.pixel(at)}))


# Pictures are cached rather than fonts, which do not survive another caller's `pygame.quit`.
@lru_cache(maxsize=32)
def _lettering(words: str, colour: str, pixels: int) -> pygame.Surface:
    return pygame.font.Font(None, pixels).render(words, True, colour)
