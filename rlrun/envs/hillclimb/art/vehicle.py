"""The buggy, its suspension and its driver."""

import math

from rlrun.envs.hillclimb.art.canvas import GOLD, INK, WHITE, Canvas, Point
from rlrun.envs.hillclimb.car import AXLES, BRAKE, GAS, HEAD, HEAD_RADIUS, WHEEL_RADIUS
from rlrun.envs.hillclimb.scene import Scene

PAINT, SHADE, STEEL, JACKET, SKIN = "#ff7a29", "#d9531a", "#c9d3df", "#2d62c9", "#ffcfa3"
BODY = [(-1.62, 0.55), (-0.8, 0.55), (-0.55, 0.28), (0.3, 0.28), (0.55, 0.58), (1.35, 0.46),
        (1.7, 0.24), (1.7, 0.05), (0.75, 0.1), (0.45, -0.3), (-0.45, -0.3), (-0.75, 0.1),
        (-1.55, 0.1)]  # fmt: skip


def draw_car(world: Canvas, scene: Scene) -> None:
    chassis = scene.car.chassis
    with world.smoothed(chassis.position, 2.6) as canvas:
        frame = canvas.at(chassis.position, chassis.angle)
        if scene.action == GAS:
            _exhaust(frame, flicker=scene.fuel % 2)
        _driver(frame)
        _body(frame, braking=scene.action == BRAKE)
        for x, wheel in zip(AXLES, scene.car.wheels, strict=True):
            _wheel(canvas.at(wheel.position, wheel.angle))
            _strut(frame, (x, 0.25), chassis.world_to_local(wheel.position))


def _exhaust(frame: Canvas, flicker: int) -> None:
    for colour, length, half in (PAINT, 0.5, 0.14), (GOLD, 0.3, 0.08):
        tip = (-1.8 - length - 0.15 * flicker, 0.2)
        frame.polygon(colour, [(-1.75, 0.2), (-1.92, 0.2 + half), tip, (-1.92, 0.2 - half)])


def _driver(frame: Canvas) -> None:
    frame.stroke(INK, [(-0.55, 0.3), (-0.66, 0.85)], 0.2)
    frame.stroke(INK, [(0.6, 0.45), (0.4, 0.68)], 0.07)
    frame.stroke(INK, [(0.3, 0.55), (0.48, 0.82)], 0.08)
    frame.stroke(JACKET, [(-0.2, 0.3), (-0.22, 0.64)], 0.48)
    frame.stroke("#5a8df0", [(-0.2, 0.68), (0.06, 0.52), (0.32, 0.68)], 0.16)
    frame.circle(SKIN, (0.38, 0.7), 0.1)
    head = frame.at(HEAD, zoom=HEAD_RADIUS)
    head.polygon(GOLD, [(-0.3, -0.9), (-1.5, -0.1), (-2.6, -0.2), (-2.1, -0.6), (-1.3, -0.6)])
    head.circle(INK, (0, 0), 1.1)
    head.circle(WHITE, (0, 0), 0.97)
    head.circle(SKIN, (0.36, -0.27), 0.62)
    head.stroke(PAINT, [(-0.8, 0.15), (0.2, 0.1)], 0.3)
    head.stroke(INK, [(0.3, 0.08), (0.85, 0.08)], 0.58)
    head.stroke("#8fe3ff", [(0.35, 0.1), (0.83, 0.1)], 0.3)


def _body(frame: Canvas, braking: bool) -> None:
    frame.stroke(STEEL, [(-1.4, 0.2), (-1.76, 0.2)], 0.14)
    frame.stroke(INK, [(-1.3, 0.55), (-1.45, 0.88)], 0.09)
    frame.stroke(SHADE, [(-1.8, 0.98), (-1.2, 0.87)], 0.14)
    frame.polygon("#e3f7ff", [(0.6, 0.55), (0.5, 1.02), (0.95, 0.5)])
    frame.stroke(INK, [(0.5, 1.02), (0.95, 0.5)], 0.06)
    frame.stroke(INK, [*BODY, BODY[0]], 0.1)
    frame.polygon(PAINT, BODY)
    frame.polygon(SHADE, [(0.6, -0.1), (0.45, -0.3), (-0.45, -0.3), (-0.6, -0.1)])
    frame.stroke(WHITE, [(-0.45, 0.09), (0.4, 0.09)], 0.1)
    frame.circle(GOLD, (1.56, 0.22), 0.11)
    frame.circle("#ff1f1f" if braking else SHADE, (-1.56, 0.42), 0.17 if braking else 0.08)


def _wheel(hub: Canvas) -> None:
    hub.circle(INK, (0, 0), WHEEL_RADIUS - 0.04)
    for n in range(12):
        hub.at((0, 0), n * math.tau / 12).circle(INK, (WHEEL_RADIUS - 0.06, 0), 0.09)
    hub.circle("#46516b", (0, 0), 0.34)
    hub.circle(STEEL, (0, 0), 0.26)
    # With more than two marks, a fast wheel would seem to turn backwards at this frame rate.
    for x in -0.17, 0.17:
        hub.circle(INK, (x, 0), 0.06)


def _strut(frame: Canvas, top: Point, hub: Point) -> None:
    turns = 8
    frame.stroke("#7d8aa3", [(0.35 * top[0], -0.25), hub], 0.09)
    frame.stroke(INK, [top, hub], 0.13)
    drop = (hub[1] + 0.2 - top[1]) / turns
    coil = [(top[0] + 0.14 * (-1) ** n, top[1] + n * drop) for n in range(turns + 1)]
    frame.stroke(INK, coil, 0.11)
    frame.stroke(GOLD, coil, 0.06)
    frame.circle(PAINT, hub, 0.09)
