"""A chassis on two sprung, driven wheels, with a driver. Units are metres, kilograms, seconds."""

import pymunk

COAST, GAS, BRAKE = range(3)

# Points are measured from the chassis's centre of mass.
AXLES = (-1.1, 1.1)
STRUT_TOP, STRUT_SHORTEST, STRUT_LONGEST = 0.1, -0.3, -0.9
HEAD = (-0.15, 1.15)
HEAD_RADIUS = 0.36
WHEEL_RADIUS = 0.5
RIDE_HEIGHT = 1.2

CHASSIS_MASS, CHASSIS_MOMENT = 200.0, 170.0
WHEEL_MASS, WHEEL_MOMENT = 25.0, 2.5
STIFFNESS, DAMPING = 7000.0, 600.0
GRIP = 1.2

TOP_SPIN = 38.0
# For each action: the spin that the wheels seek, and the torque on each.
DRIVE = {COAST: (0.0, 15.0), GAS: (TOP_SPIN, 820.0), BRAKE: (-12.0, 820.0)}
# Likewise for the chassis while it flies. Gas lifts the nose.
TILT = {COAST: (0.0, 0.0), GAS: (3.5, 750.0), BRAKE: (-3.5, 750.0)}

_ONE_CAR = pymunk.ShapeFilter(group=1)


class Car:
    def __init__(self, space: pymunk.Space, ground_height: float) -> None:
        self.chassis = pymunk.Body(CHASSIS_MASS, CHASSIS_MOMENT)
        self.chassis.position = 0, ground_height + RIDE_HEIGHT
        # A longer tail would prop the car upright, with its wheels spinning clear of the ground.
        hull = pymunk.Segment(self.chassis, (-1.05, 0.1), (1.3, 0.1), 0.35)
        hull.filter = _ONE_CAR
        hull.friction = 0.5
        self._tilt = pymunk.SimpleMotor(self.chassis, space.static_body, 0)
        self._tilt.max_force = 0
        space.add(self.chassis, hull, self._tilt)

        self.wheels = [self._add_wheel(space, x, ground_height) for x in AXLES]
        self._motors = [pymunk.SimpleMotor(wheel, self.chassis, 0) for wheel in self.wheels]
        space.add(*self._motors)
        self._driving: int | None = None
        self._tilting = COAST

    def control(self, action: int, flying: bool) -> None:
        # Motors are set only on a change, as each call into pymunk is a few percent of a step.
        if action != self._driving:
            self._driving = action
            spin, torque = DRIVE[action]
            for motor in self._motors:
                motor.rate, motor.max_force = -spin, torque
        tilting = action if flying else COAST
        if tilting != self._tilting:
            self._tilting = tilting
            self._tilt.rate, self._tilt.max_force = TILT[tilting]

    def _add_wheel(self, space: pymunk.Space, x: float, ground_height: float) -> pymunk.Body:
        wheel = pymunk.Body(WHEEL_MASS, WHEEL_MOMENT)
        wheel.position = x, ground_height + WHEEL_RADIUS
        tyre = pymunk.Circle(wheel, WHEEL_RADIUS)
        tyre.filter = _ONE_CAR
        tyre.friction = GRIP
        hub = (0, 0)
        slide = pymunk.GrooveJoint(
            self.chassis, wheel, (x, STRUT_SHORTEST), (x, STRUT_LONGEST), hub
        )
        spring = pymunk.DampedSpring(
            self.chassis, wheel, (x, STRUT_TOP), hub, STRUT_TOP - STRUT_LONGEST, STIFFNESS, DAMPING
        )
        space.add(wheel, tyre, slide, spring)
        return wheel
