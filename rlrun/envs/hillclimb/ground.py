"""The part of the track that the physics engine knows about."""

import math

import pymunk

from rlrun.envs.hillclimb.track import Track

TURF = 0.1  # how far the solid surface lies above the track's line
REACH = 4  # metres: half a car, plus the furthest that it moves in a step
PIECES = 2 * REACH + 1


class Ground:
    """A few segments that leapfrog along under the car.

    Building a whole track would cost more than most episodes do.
    """

    def __init__(self, space: pymunk.Space, track: Track) -> None:
        self._space = space
        self._track = track
        self._centre = 0
        self._segments = {}
        for x in range(-REACH, REACH + 1):
            segment = pymunk.Segment(space.static_body, *track.edge(x), TURF)
            segment.friction = 1.0
            self._segments[x % PIECES] = segment
        space.add(*self._segments.values())

    def follow(self, x: float) -> None:
        centre = math.floor(x)
        while self._centre != centre:
            direction = 1 if centre > self._centre else -1
            self._centre += direction
            start = self._centre + direction * REACH
            segment = self._segments[start % PIECES]
            segment.unsafe_set_endpoints(*self._track.edge(start))
            self._space.reindex_shape(segment)
