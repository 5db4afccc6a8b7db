"""The picture of a Hill Climb episode, in flat colours so that clips of it stay small."""

import pygame

from rlrun.envs.hillclimb.art.canvas import Canvas
from rlrun.envs.hillclimb.art.dashboard import draw_dashboard
from rlrun.envs.hillclimb.art.scenery import draw_backdrop, draw_ground, draw_prizes
from rlrun.envs.hillclimb.art.vehicle import draw_car
from rlrun.envs.hillclimb.scene import Scene

VIEW = (27.0, 15.2)  # the least width and height in view, in metres
CAR_ACROSS = 0.27  # the share of the picture that lies behind the car
_FRAMED = tuple(range(-8, 15))


def draw(scene: Scene, surface: pygame.Surface) -> None:
    width, height = surface.get_size()
    scale = min(width / VIEW[0], height / VIEW[1])
    x, y = scene.car.chassis.position
    # Following the mean ground as well as the car keeps bumps from shaking the picture.
    ground = sum(scene.track.heights(x, _FRAMED)) / len(_FRAMED)
    centre = min(max((y + ground) / 2 + 1.8, y - 3.5), y + 4)
    # Whole pixels keep the edges of the scenery from shimmering.
    left = round(x * scale - CAR_ACROSS * width)
    top = round(centre * scale + height / 2)
    world = Canvas(surface, scale, (-left, top))
    screen = Canvas(surface, scale, (0, height))

    draw_backdrop(screen, x)
    draw_prizes(world, scene)
    draw_ground(world, scene.track)
    draw_car(world, scene)
    draw_dashboard(screen, scene)
