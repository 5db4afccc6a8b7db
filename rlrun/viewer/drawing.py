"""One picture: the environment, a line of text below it, and bars of Q-values beside it."""

from collections.abc import Sequence
from functools import lru_cache

import gymnasium
import numpy as np
import pygame

from rlrun.envs.drawn import DrawnEnv

HEIGHT = 360
PANEL_WIDTH = 180
LINE_HEIGHT = 26
MARGIN = 12
MOST_BARS, BINS = 18, 19
PAPER, INK, FAINT, BAR, CHOSEN = "#1d2330", "#f0f2f5", "#9aa3b2", "#56b4e9", "#e69f00"


def draw_env(env: gymnasium.Env) -> pygame.Surface:
    inner = env.unwrapped
    if isinstance(inner, DrawnEnv):  # Sharper than scaling its usual picture.
        width, height = inner.picture_size
        surface = pygame.Surface((width * HEIGHT // height, HEIGHT))
        inner.draw(surface)
        return surface
    frame = np.atleast_3d(np.asarray(env.render()))[:, :, :3]
    is_fractions = frame.dtype.kind in "fb" and frame.max() <= 1
    pixels = np.ascontiguousarray(frame * 255.0 if is_fractions else frame, np.uint8)
    surface = pygame.surfarray.make_surface(
        np.broadcast_to(pixels, (*pixels.shape[:2], 3)).swapaxes(0, 1)
    )
    resize = pygame.transform.smoothscale if len(pixels) > HEIGHT else pygame.transform.scale
    return resize(surface, (pixels.shape[1] * HEIGHT // len(pixels), HEIGHT))


def draw_text(text: str) -> pygame.Surface:
    """A board, with each character in a cell of its own."""
    picture, lines = pygame.Surface((HEIGHT, HEIGHT)), text.splitlines()
    picture.fill(PAPER)
    across = min(40, (HEIGHT - 2 * MARGIN) // max(map(len, lines)))
    down = min(2 * across, (HEIGHT - 2 * MARGIN) // len(lines))
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            colour = {"X": CHOSEN, "O": BAR}.get(character, FAINT)
            mark = _text(character, colour, max(12, min(down, 2 * across)))
            picture.blit(mark, (MARGIN + column * across, MARGIN + row * down))
    return picture


def _rows(q: np.ndarray) -> tuple[np.ndarray, int]:
    """The actions to show, and the height of each one's row."""
    shown = np.sort(np.argsort(-q, kind="stable")[: min(MOST_BARS, (q > -np.inf).sum())])
    return shown, min(44, (HEIGHT - 5 * MARGIN) // len(shown))


def draw_distributions(q: np.ndarray, returns: np.ndarray, chances: np.ndarray) -> pygame.Surface:
    """A histogram of each action's return, level with its bar, and all on one axis."""
    panel, (shown, pitch) = pygame.Surface((PANEL_WIDTH, HEIGHT)), _rows(q)
    panel.fill(PAPER)
    panel.blit(_text("Likely returns", FAINT), (MARGIN, MARGIN))
    likely = returns[shown][chances[shown] > 0.01 / chances.shape[1]]
    edges, width = np.histogram_bin_edges(likely, BINS), (PANEL_WIDTH - 2 * MARGIN) // BINS
    for row, action in enumerate(shown):
        shares, _ = np.histogram(returns[action], edges, weights=chances[action])
        bottom, colour = 3 * MARGIN + (row + 1) * pitch - 4, CHOSEN if action == q.argmax() else BAR
        for index, height in enumerate(1 + (pitch - 8) * shares / (shares.max() or 1)):
            corner = MARGIN + index * width, bottom - int(height)
            pygame.draw.rect(panel, colour, (corner, (width - 1, int(height))))
    low, high = (_text(f"{edge:.4g}", FAINT) for edge in edges[[0, -1]])
    panel.blit(low, (MARGIN, bottom + 4))
    panel.blit(high, high.get_rect(topright=(PANEL_WIDTH - MARGIN, bottom + 4)))
    return panel


def draw_bars(q: np.ndarray, names: Sequence[str]) -> pygame.Surface:
    """Actions differ little next to their values, so the bars run from the worst to the best."""
    panel = pygame.Surface((PANEL_WIDTH, HEIGHT))
    panel.fill(PAPER)
    panel.blit(_text("Q-values", FAINT), (MARGIN, MARGIN))
    legal = q[q > -np.inf]
    shown, pitch = _rows(q)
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


@lru_cache(1000)
def _text(text: str, colour: str, size: int = 21) -> pygame.Surface:
    """A font could not be kept, as it does not survive an environment's `pygame.quit`."""
    pygame.font.init()
    return pygame.font.Font(None, size).render(text, True, colour)
