"""Tasks with hidden state, of kinds that POPGym's three do not cover."""

import numpy as np
from gymnasium import spaces

from benchmarks.suite.games import DIRECTIONS, Game


class Corridor(Game):
    """A sign at the start says which way to turn, 30 steps later."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def begin(self):
        self.sign, self.steps = int(self.np_random.integers(2)), 0

    def observe(self):
        return self.sign if not self.steps else 2 + (self.steps == 30)

    def advance(self, action):
        self.over, self.steps = self.steps == 30, self.steps + 1
        return self.over * (1 if action == self.sign else -1)


class Tiger(Game):
    """Listen, which is right 85% of the time, or open a door (Kaelbling et al., 1998)."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(3)

    def begin(self):
        self.tiger, self.heard = int(self.np_random.integers(2)), 2

    def observe(self):
        return self.heard

    def advance(self, action):
        self.heard, self.over = self.tiger ^ (self.np_random.random() > 0.85), action < 2
        return -1 if action == 2 else -100 if action == self.tiger else 10


class Bandit(Game):
    """One of four arms pays 9 times in 10, and the others once. Each episode has its own."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(4)

    def begin(self):
        self.best = self.np_random.integers(4)

    def observe(self):
        return 0

    def advance(self, action):
        return self.np_random.random() < (0.9 if action == self.best else 0.1)


class Torch(Game):
    """Find the coin in a dark 5x5 room, which is lit at the first step only."""

    observation_space, action_space = spaces.Box(0, 2, (5, 5), np.int8), spaces.Discrete(4)

    def begin(self):
        self.player, self.is_lit = np.array([2, 2]), True
        self.coin = self.free_cell([(2, 2)])

    def observe(self):
        room = np.zeros((5, 5), np.int8)
        room[self.coin], room[tuple(self.player)] = 2 * self.is_lit, 1
        return room

    def advance(self, action):
        self.player = (self.player + DIRECTIONS[action]).clip(0, 4)
        self.is_lit, self.over = False, tuple(self.player) == self.coin
        return self.over
