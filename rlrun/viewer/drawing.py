"""One picture: the environment, a line of text below it, and bars of Q-values beside it."""

from collections.abc import Sequence
from functools import cache

import gymnasium
import numpy as np
import pygame

from rlrun.envs.drawn import DrawnEnv

HEIGHT = 360
PANEL_WIDTH = 180
LINE_HEIGHT = 26
MARGIN = 12
MOST_BARS = 18
PAPER, INK, FAINT, BAR, CHOSEN = "#1d2330", "#f0f2f5", "#9aa3b2", "#56b4e9", "#e69f00"


def draw_env(env: gymnasium.Env) -> pygame.Surface:
    inner = env.unwrapped
    if isinstance(inner, DrawnEnv):  # Sharper than scaling its usual picture.
        width, height = inner.picture_size
        surface = pygame.Surface((width * HEIGHT // height, HEIGHT))
        inner.draw(surface)
        return surface
    frame = np.atleast_3d(env.render())[:, :, :3]  # type: ignore[arg-type]
    is_fractions = frame.dtype.kind in "fb" and frame.max() <= 1
    pixels = np.ascontiguousarray(frame * 255.0 if is_fractions else frame, np.uint8)
    surface = pygame.surfarray.make_surface(
        np.broadcast_to(pixels, (*pixels.shape[:2], 3)).swapaxes(0, 1)
    )
    resize = pygame.transform.smoothscale if len(pixels) > HEIGHT else pygame.transform.scale
    return resize(surface, (pixels.shape[1] * HEIGHT // len(pixels), HEIGHT))


def draw_bars(q: np.ndarray, names: Sequence[str]) -> pygame.Surface:
    """Actions differ little next to their values, so the bars run from the worst to the best."""
    panel = pygame.Surface((PANEL_WIDTH, HEIGHT))
    panel.fill(PAPER)
    panel.blit(_text("Q-values", FAINT), (MARGIN, MARGIN))
    legal = q[q > -np.inf]
    shown = np.sort(np.argsort(-q, kind="stable")[: min(MOST_BARS, len(legal))])
    pitch = min(44, (HEIGHT - 4 * MARGIN) // len(shown))
    lengths = 0.05 + 0.95 * (q - legal.min()) / (np.ptp(legal) or 1)
    for row, action in enumerate(shown):
        top = 3 * MARGIN + 4 + row * pitch
        colour = CHOSEN if action == q.argmax() else BAR
        size = float(lengths[action]) * (PANEL_WIDTH - 2 * MARGIN), min(14, pitch - 15)
        pygame.draw.rect(panel, colour, ((MARGIN, top + min(17, pitch - 4)), size))
        panel.blit(_text(names[action], INK), (MARGIN, top))
        value = _text(f"{q[action]:.5g}", INK)
        panel.blit(value, value.get_rect(topright=(PANEL_WIDTH - MARGIN, top)))
    return panel


def side_by_side(parts: Sequence[pygame.Surface], caption: str) -> pygame.Surface:
    picture = pygame.Surface((sum(part.get_width() for part in parts), HEIGHT))
    left = 0
    for part in parts:
        left = picture.blit(part, (left, 0)).right
    return captioned(picture, caption, INK)


def captioned(picture: pygame.Surface, caption: str, colour: str = FAINT) -> pygame.Surface:
    taller = pygame.Surface((picture.get_width(), picture.get_height() + LINE_HEIGHT))
    taller.fill(PAPER)
    taller.blit(picture, (0, 0))
    taller.blit(_text(caption, colour), (MARGIN, picture.get_height() + 6))
    return taller


def _text(text: str, colour: str) -> pygame.Surface:
    return _font().render(text, True, colour)


@cache
def _font() -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, 21)
