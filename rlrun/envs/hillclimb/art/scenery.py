"""The sky, the distant hills, the ground and what stands on it."""

import math

from rlrun.envs.hillclimb.art.canvas import GOLD, INK, RED, WHITE, Canvas
from rlrun.envs.hillclimb.ground import TURF
from rlrun.envs.hillclimb.scene import Scene
from rlrun.envs.hillclimb.track import (
    COIN_HEIGHT,
    COINS,
    FINISH,
    FIRST_X,
    FUEL_CANS,
    LAST_X,
    Track,
)

SKY = ("#7cc8f0", "#8cd0f2", "#9dd8f4", "#b0e0f5", "#c4e8f5", "#d9f0f2")
# Colours, each with the depth in metres at which it starts.
STRATA = (("#8fd649", -TURF), ("#4f9e38", 0.2), ("#96623d", 0.6), ("#7f5033", 3.0))
WOOD = "#6f4630"


def draw_backdrop(screen: Canvas, travelled: float) -> None:
    width, height = screen.size
    for band, colour in enumerate(SKY):
        screen.box(colour, (0, -1), (width + 1, 1 + height * (1 - band * 0.09)))
    sun = (0.8 * width, 0.74 * height)
    screen.circle("#d5edf0", sun, 1.6)
    screen.circle("#fff7cf", sun, 1.15)

    # What stands still costs a clip nothing.
    layer = _layer(screen, 0, 0.55 * height)
    for n in _every(layer, 6):
        _mountain(layer.at((6 * n + 3 * _noise(n + 0.5), 3 * _noise(n + 0.7))), height)

    layer = _layer(screen, 0.02 * travelled, 0.76 * height)
    for n in _every(layer, 8):
        cloud = layer.at(
            (8 * n + 3 * _noise(n), 1.2 * _noise(n + 0.3) - 0.2), zoom=1 - _noise(n) / 3
        )
        cloud.box(WHITE, (-1.7, -0.4), (3.5, 0.8), rounding=0.4)
        cloud.circle(WHITE, (-0.4, 0.45), 0.75)
        cloud.circle(WHITE, (0.65, 0.3), 0.55)

    for colour, drift, level in ("#8cc7bd", 0.12, 0.46), ("#6fb79c", 0.25, 0.35):
        layer = _layer(screen, drift * travelled, level * height)
        first, last = layer.span(1)
        xs = [n / 2 for n in range(2 * first, 2 * last)]
        ridge = [(x, 0.7 * math.sin(0.33 * x + 40 * drift) + 0.4 * math.sin(0.71 * x)) for x in xs]
        layer.polygon(colour, [*ridge, (last, -height), (first, -height)])
        for x, y in ridge:
            if _noise(x + drift) < 0.09:
                _pine(layer.at((x, y - 0.4), zoom=0.2 + drift), colour, colour)


def draw_ground(world: Canvas, track: Track) -> None:
    first, last = _on_track(world)
    edge = [(x, track.height(x)) for x in range(first, last + 1)]
    bottom = min(y for _, y in edge) - world.size[1]
    for colour, depth in STRATA:
        top = [(x, y - depth - 0.06 * int(depth) * math.sin(0.8 * x + depth)) for x, y in edge]
        world.polygon(colour, [*top, (last, bottom), (first, bottom)])
    for x, y in edge:
        if _noise(x) < 0.4:
            stone = world.at((x, y - 1.4 - 5 * _noise(x + 0.2)), zoom=0.5 + _noise(x + 0.4))
            stone.box("#a9784f", (-0.25, -0.15), (0.5, 0.3), rounding=0.15)


def draw_prizes(world: Canvas, scene: Scene) -> None:
    """Coins, fuel and the finish, with the trees and signs behind them."""
    first, last = _on_track(world)
    spots = {x: world.at((x, scene.track.height(x))) for x in range(first, last + 1)}
    for x, spot in spots.items():
        if _noise(x + 0.6) < 0.06:
            tree = spot.at((0, 0), zoom=0.8 + 0.5 * _noise(x + 0.8))
            tree.box(WOOD, (-0.12, -0.4), (0.24, 1.2))
            _pine(tree, "#3a9468", "#2b7a5a")
    for x, spot in spots.items():
        if x == FINISH:
            _flag(spot)
        elif x in FUEL_CANS[scene.cans_taken :]:
            _fuel_can(spot)
        elif x in COINS and x not in scene.coins_taken:
            draw_coin(spot.at((0, COIN_HEIGHT)))


def _noise(seed: float) -> float:
    """A fixed value in [0, 1), as drawing must not use the episode's generator."""
    return math.sin(seed * 127.1 + 1) * 43758.5453 % 1


def _layer(screen: Canvas, shift: float, level: float) -> Canvas:
    x, y = screen.pixel((-shift, level))
    return Canvas(screen.surface, screen.scale, (round(x), round(y)))


def _every(layer: Canvas, spacing: int) -> range:
    first, last = layer.span(3 * spacing)
    return range(first // spacing, last // spacing + 1)


def _on_track(world: Canvas) -> tuple[int, int]:
    first, last = world.span(2)
    return max(first, FIRST_X), min(last, LAST_X - 1)


def _mountain(peak: Canvas, height: float) -> None:
    peak.polygon("#a3c6e4", [(0, 0), (1.2 * height, -height), (-1.2 * height, -height)])
    peak.polygon(
        "#91b7dc", [(0, 0), (-0.3, -1.2), (0.9, -3), (0, -height), (-1.2 * height, -height)]
    )
    peak.polygon(WHITE, [(0, 0), (1.44, -1.2), (0.7, -0.95), (0.3, -1.45), (-0.3, -1.2)])
    peak.polygon("#dcebf8", [(0, 0), (-0.3, -1.2), (-0.75, -0.95), (-1.44, -1.2)])


def _pine(foot: Canvas, lit: str, shaded: str) -> None:
    for base, half in (0.55, 0.95), (1.25, 0.75), (1.9, 0.55):
        foot.polygon(lit, [(-half, base), (half, base), (0, base + 1.25)])
        foot.polygon(shaded, [(-half, base), (0, base), (0, base + 1.25)])


def draw_coin(coin: Canvas) -> None:
    coin.circle("#d9901a", (0, 0), 0.42)
    coin.circle(GOLD, (0, 0), 0.34)
    coin.polygon("#fff7cf", [(0, 0.23), (0.15, 0), (0, -0.23), (-0.15, 0)])


def _fuel_can(foot: Canvas) -> None:
    foot.circle("#fff7cf", (0, 1.3), 0.95)
    foot.stroke(INK, [(0.25, 1.65), (0.48, 1.88)], 0.18)
    foot.stroke(RED, [(-0.35, 1.6), (-0.35, 1.9), (0.0, 1.9), (0.1, 1.6)], 0.1)
    foot.box(RED, (-0.45, 0.7), (0.9, 1.02), rounding=0.14)
    foot.circle(WHITE, (0, 1.1), 0.21)
    foot.polygon(WHITE, [(-0.17, 1.2), (0.15, 1.2), (-0.01, 1.52)])


def _flag(foot: Canvas) -> None:
    side = 0.45
    for column in range(6):
        for row in range(4):
            x, y = column * side, 3.2 + row * side
            ripple = [0.12 * math.sin(1.3 * (column + n)) for n in (0, 1)]
            low = [(x, y + ripple[0]), (x + side, y + ripple[1])]
            high = [(corner_x, corner_y + side) for corner_x, corner_y in reversed(low)]
            foot.polygon(WHITE if (row + column) % 2 else INK, low + high)
    foot.stroke(INK, [(0, -0.3), (0, 5.1)], 0.14)
    foot.circle(GOLD, (0, 5.2), 0.18)
