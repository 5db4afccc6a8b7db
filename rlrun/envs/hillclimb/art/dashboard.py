"""The fuel gauge, the distance, the coin count and the reason that an episode ended."""

from rlrun.envs.hillclimb.art.canvas import GOLD, INK, RED, WHITE, Canvas
from rlrun.envs.hillclimb.art.scenery import draw_coin
from rlrun.envs.hillclimb.scene import FULL_TANK, Scene
from rlrun.envs.hillclimb.track import FINISH, FUEL_CANS

EMPTY = "#46516b"
ENDINGS = {"crash": "CRASHED", "fuel": "OUT OF FUEL", "finish": "FINISHED!"}


def draw_dashboard(screen: Canvas, scene: Scene) -> None:
    width, height = screen.size
    left = screen.at((0.5, height - 1.1))
    left.box(INK, (0, -0.6), (9.4, 1.2), rounding=0.6)
    left.text(WHITE, "FUEL", (1.3, -0.04), 0.8)
    share = scene.fuel / FULL_TANK
    _bar(left.at((2.3, 0)), "#8fd649" if share > 0.25 else RED, (4, 0.5), share)
    draw_coin(left.at((7.2, 0), zoom=0.9))
    left.text(WHITE, str(len(scene.coins_taken)), (7.8, -0.04), 0.95, "midleft")

    right = screen.at((width - 9.9, height - 1.1))
    right.box(INK, (0, -0.6), (9.4, 1.2), rounding=0.6)
    route, length = right.at((0.6, 0)), 5.4
    _bar(route, GOLD, (length, 0.22), scene.distance / FINISH)
    for x in FUEL_CANS[scene.cans_taken :]:
        route.box(RED, (length * x / FINISH, -0.22), (0.18, 0.44))
    right.text(WHITE, f"{max(0, int(scene.distance))} m", (8.9, -0.04), 1.1, "midright")

    if scene.ending:
        banner = screen.at((width / 2, height - 3.4))
        banner.box(INK, (-4.5, -0.9), (9, 1.8), rounding=0.9)
        banner.text(GOLD, ENDINGS[scene.ending], (0, -0.05), 1.6)


def _bar(start: Canvas, colour: str, size: tuple[float, float], share: float) -> None:
    length, thickness = size
    for paint, filled in (EMPTY, 1), (colour, min(max(share, 0), 1)):
        start.box(paint, (0, -thickness / 2), (length * filled, thickness), thickness / 2)
