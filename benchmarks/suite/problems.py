"""Small problems of the kinds that people bring. Each has a `rule` that plays it well."""

import math

import gymnasium
import numpy as np
from gymnasium import spaces


class Problem(gymnasium.Env):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.begin()
        return self.observe(), {}

    def step(self, action):
        reward = self.advance(action)
        return self.observe(), float(reward), False, False, {}


class Inventory(Problem):
    """Order 0 to 80 units a day, which take two days to come. Profits run to thousands."""

    observation_space = spaces.Box(0, np.inf, (3,))
    action_space = spaces.Discrete(9)

    def begin(self):
        self.stock, self.due = 30, [0, 0]

    def observe(self):
        return np.array([self.stock, *self.due], np.float32)

    def advance(self, action):
        self.stock = min(500, self.stock + self.due[0])
        self.due = [self.due[1], 10 * int(action)]
        sold = min(self.stock, int(self.np_random.poisson(25)))
        self.stock -= sold
        return 200 * sold - 120 * self.due[1] - 400 * (action > 0) - 8 * self.stock

    def rule(self, reorder_at=70, up_to=110):
        position = self.stock + sum(self.due)
        return min(8, round((up_to - position) / 10)) if position <= reorder_at else 0


class Maintenance(Problem):
    """Run a machine or service it. Wear makes a rare and costly breakdown more likely."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Discrete(2)

    def begin(self):
        self.wear = 0.0

    def observe(self):
        return np.array([self.wear, self.np_random.normal(290, 5)], np.float32)

    def advance(self, action):
        broke = self.np_random.random() < 0.02 * self.wear**2
        if action or broke:
            self.wear = 0.0
            return -3 if action else -60
        self.wear += self.np_random.exponential(0.1)
        return 1

    def rule(self, limit=0.7):
        return int(self.wear > limit)


class AccessControl(Problem):
    """Sutton and Barto's Example 10.2: admit or refuse customers at ten servers."""

    observation_space = spaces.MultiDiscrete([11, 4])
    action_space = spaces.Discrete(2)

    def begin(self):
        self.free, self.priority = 10, 0

    def observe(self):
        return np.array([self.free, self.priority])

    def advance(self, action):
        admitted = bool(action and self.free)
        reward = admitted * 2**self.priority
        self.free -= admitted
        self.free += int(self.np_random.binomial(10 - self.free, 0.06))
        self.priority = int(self.np_random.integers(4))
        return reward

    def rule(self, spare=(6, 3, 0, 0)):
        return int(self.free > spare[self.priority])


class Battery(Problem):
    """Buy and sell power, whose price follows the hour. Rewards are in millions, so tiny."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,))
    action_space = spaces.Discrete(3)

    def begin(self):
        self.charge, self.hour, self.price = 0, 0, 50.0

    def observe(self):
        return np.array([500 * self.charge, self.hour, self.price], np.float32)

    def advance(self, action):
        bought = max(0, min(6, self.charge + int(action) - 1)) - self.charge
        reward = -(bought * self.price + 3 * abs(bought)) * 5e-7
        self.charge, self.hour = self.charge + bought, (self.hour + 1) % 24
        self.price = 50 - 20 * math.sin(self.hour * math.pi / 12) + self.np_random.normal(0, 5)
        return reward

    def rule(self, margin=10):
        return 1 + (self.price < 50 - margin) - (self.price > 50 + margin)
