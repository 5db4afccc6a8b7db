"""Environments in which what is rare, or what changes nothing, decides the right answer."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Counter(gymnasium.Env):
    """The observation is `place`. `play` moves it, and gives the reward and whether it is over."""

    observation_space = spaces.Box(0, 10, (1,))
    action_space = spaces.Discrete(2)

    def observe(self):
        return np.float32([self.place])

    def happens(self, chance):
        return self.np_random.random() < chance

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return self.observe(), {}

    def step(self, action):
        reward, over = self.play(action)
        return self.observe(), float(reward), bool(over), False, {}


class Wager(Counter):
    """Action 0 takes `sure`. Action 1 may end at once with `sudden`, or else earns `late`."""

    def __init__(self, sure, chance, sudden, late):
        self.sure, self.chance, self.sudden, self.late = sure, chance, sudden, late

    def play(self, action):
        self.place += 1
        if self.place > 1:
            return self.late * (self.place == 6), self.place == 6
        if not action:
            return self.sure, True
        return (self.sudden, True) if self.happens(self.chance) else (0, False)


class Fines(Counter):
    """Action 0 stands still for nothing. Action 1 pays 1, but may start ten fines of 5."""

    def play(self, action):
        if self.place:
            self.place -= 1
            return -5, False
        self.place = 10 * (action and self.happens(0.1))
        return action, False


class Door(Counter):
    """Action 1 opens the door, for a reward of 1, with this chance. Nothing else does anything."""

    def __init__(self, chance):
        self.chance = chance

    def play(self, action):
        self.place = action and self.happens(self.chance)
        return self.place, self.place


class Bid(Counter):
    """One step in 200 shows a bid of 5 to 10. Action 1 then sells what cost 7.5."""

    def play(self, action):
        reward = action * (self.place - 7.5) if self.place else 0
        self.place = self.np_random.uniform(5, 10) if self.happens(0.005) else 0
        return reward, False


class Star(Counter):
    """One pixel of a dark picture is lit. Action 1 says that it is at its brightest."""

    observation_space = spaces.Box(0, 255, (24, 24), np.uint8)

    def observe(self):
        self.bright, picture = self.happens(0.5), np.zeros((24, 24), np.uint8)
        picture[12, 12] = 255 if self.bright else 200
        return picture

    def play(self, action):
        return action == self.bright, True


class Ladder(Counter):
    """Beside a picture, a rung that random play seldom passes. The right action changes at 14."""

    observation_space = spaces.Dict(
        sky=spaces.Box(0, 255, (8, 8), np.uint8), rung=spaces.Box(0, np.inf, (1,))
    )

    def observe(self):
        sky = np.full((8, 8), self.np_random.integers(256), np.uint8)
        return {"sky": sky, "rung": super().observe()}

    def play(self, action):
        is_right = action == (self.place < 14)
        self.place += is_right
        return is_right, not is_right or self.place == 20


class Keypad(Counter):
    """Five presses, each of the one key in six that a hash picks. The others do nothing."""

    action_space = spaces.Discrete(6)

    def observe(self):
        if not self.place:
            self.place = self.np_random.uniform(0, 1)
        return super().observe()

    def play(self, action):
        is_right = action == int(self.place * 1e6) % 6
        self.place += is_right
        return is_right, self.place > 5


class Grid(Counter):
    """One cell holds one of two codes, on a ground of a third. Action 1 says it is the second."""

    def __init__(self, codes=(0, 2, 3), high=3, shape=(4, 5), dtype="int64"):
        self.codes = codes
        self.observation_space = spaces.Box(min(codes), high, tuple(shape), np.dtype(dtype).type)

    def observe(self):
        self.second = self.happens(0.5)
        grid = np.full(self.observation_space.shape, self.codes[0], self.observation_space.dtype)
        grid[1, 2] = self.codes[1 + self.second]
        return grid

    def play(self, action):
        return action == self.second, True
