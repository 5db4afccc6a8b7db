"""Small games of the kinds that students write. All but Snake have a `rule` that plays well."""

from collections import deque
from itertools import pairwise

import numpy as np
from gymnasium import spaces

from benchmarks.suite.problems import Problem

DIRECTIONS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def moved(cell, direction):
    return cell[0] + DIRECTIONS[direction][0], cell[1] + DIRECTIONS[direction][1]


class Game(Problem):
    """`advance` may set `over`."""

    def step(self, action):
        self.over = False
        reward = self.advance(int(action))
        return self.observe(), float(reward), self.over, False, {}

    def free_cell(self, taken):
        free = [cell for cell in np.ndindex(self.observation_space.shape) if cell not in taken]
        return free[self.np_random.integers(len(free))]


class Snake(Game):
    """Turning back does nothing, and 100 steps with no food cut the episode."""

    observation_space = spaces.Box(0, 3, (8, 8), np.int64)
    action_space = spaces.Discrete(4)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 12}  # noqa: RUF012
    BODY, HEAD, FOOD = 1, 2, 3
    COLOURS = np.uint8([[244, 244, 238], [0, 158, 115], [0, 90, 66], [213, 94, 0]])

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def get_action_meanings(self):
        return ["up", "right", "down", "left"]

    def render(self):
        """With each part of the body joined to the next."""
        picture = np.kron(self.observe(), np.pad(np.ones((7, 7), int), 1))
        for ends in pairwise(self.body):
            (top, left), (bottom, right) = 9 * np.sort(ends, axis=0)
            joint = picture[top + 1 : bottom + 8, left + 1 : right + 8]
            joint[joint == 0] = self.BODY
        return self.COLOURS[picture.repeat(5, 0).repeat(5, 1)]

    def begin(self):
        self.body, self.heading, self.hunger = deque([(4, 4), (4, 3)]), 1, 0
        self.food = self.free_cell(self.body)

    def observe(self):
        grid = np.zeros((8, 8), np.int64)
        for cell in self.body:
            grid[cell] = self.BODY
        grid[self.body[0]], grid[self.food] = self.HEAD, self.FOOD
        return grid

    def advance(self, action):
        if abs(action - self.heading) != 2:
            self.heading = action
        head = moved(self.body[0], self.heading)
        self.hunger += 1
        if not 0 <= min(head) <= max(head) < 8 or (head in self.body and head != self.body[-1]):
            self.over = True
            return -1
        self.body.appendleft(head)
        if head != self.food:
            self.body.pop()
            return 0
        self.hunger, self.over = 0, len(self.body) == 64
        if not self.over:
            self.food = self.free_cell(self.body)
        return 1

    def step(self, action):
        observation, reward, over, _, info = super().step(action)
        return observation, reward, over, self.hunger > 100, info


class Coins(Game):
    """Pick up coins between walls that are new in each episode. Walking into one does nothing."""

    observation_space = spaces.Box(0, 3, (6, 6), np.int8)
    action_space = spaces.Discrete(4)

    def begin(self):
        cells = [divmod(int(n), 6) for n in self.np_random.permutation(36)[:8]]
        self.player, self.walls, self.coins = cells[0], cells[1:5], cells[5:]

    def observe(self):
        grid = np.zeros((6, 6), np.int8)
        for code, cells in enumerate((self.walls, self.coins, [self.player]), 1):
            for cell in cells:
                grid[cell] = code
        return grid

    def walk(self, cell, direction):
        there = moved(cell, direction)
        return there if 0 <= min(there) <= max(there) < 6 and there not in self.walls else cell

    def advance(self, action):
        self.player = self.walk(self.player, action)
        if self.player not in self.coins:
            return 0
        self.coins[self.coins.index(self.player)] = self.free_cell(self.walls + self.coins)
        return 1

    def rule(self):
        """The first step of a shortest way to a coin."""
        queue, seen = deque((self.walk(self.player, way), way) for way in range(4)), {self.player}
        while queue:
            cell, first = queue.popleft()
            if cell in self.coins:
                return first
            if cell not in seen:
                seen.add(cell)
                queue.extend((self.walk(cell, way), first) for way in range(4))
        return 0


class Traffic(Game):
    """Steer between the cars that come down five lanes. Each step survived pays 1."""

    observation_space = spaces.Box(0, 2, (7, 5), np.float32)
    action_space = spaces.Discrete(3)

    def begin(self):
        self.cars, self.lane = np.zeros((7, 5), np.float32), 2

    def observe(self):
        grid = self.cars.copy()
        grid[-1, self.lane] = 2
        return grid

    def advance(self, action):
        self.lane = min(max(self.lane + action - 1, 0), 4)
        self.cars = np.vstack([self.np_random.random(5) < 0.2, self.cars[:-1]])
        self.over = bool(self.cars[-1, self.lane])
        return not self.over

    def rule(self):
        """The way that stays clear for the most rows."""
        clear = np.ones(5)
        for row in self.cars[:-1]:
            ways = np.pad(clear, 1)
            clear = (1 + np.max([ways[:-2], ways[1:-1], ways[2:]], 0)) * (1 - row)
        return int(np.pad(clear, 1)[self.lane : self.lane + 3].argmax())


class Hurdles(Game):
    """Run ever faster, jump the hurdles and keep down under the birds. Each one passed pays 1."""

    observation_space = spaces.Box(-np.inf, np.inf, (5,))
    action_space = spaces.Discrete(2)

    def begin(self):
        self.height, self.rise, self.speed = 0.0, 0.0, 8.0
        self.distance, self.is_bird = 300.0, False

    def observe(self):
        return np.float32([self.height, self.rise, self.speed, self.distance, self.is_bird])

    def advance(self, action):
        self.rise = 15.0 if action and not self.height else self.rise - 2
        self.height = max(0.0, self.height + self.rise)
        self.rise *= self.height > 0
        self.distance -= self.speed
        if abs(self.distance) < 20:
            self.over = self.height > 10 if self.is_bird else self.height < 35
        if self.distance > -20:
            return 0
        self.speed = min(self.speed + 0.3, 18)
        self.distance, self.is_bird = (
            self.np_random.uniform(250, 450),
            self.np_random.random() < 0.3,
        )
        return 1

    def rule(self):
        return int(not self.is_bird and self.distance < 8 * self.speed)


class Routing(Problem):
    """Send each job to one of four servers of different speeds. A waiting job costs 1 a step."""

    observation_space = spaces.Box(0, np.inf, (4,))
    action_space = spaces.Discrete(4)
    RATES = np.array([0.55, 0.35, 0.2, 0.1])

    def begin(self):
        self.queues = np.zeros(4, np.float32)

    def observe(self):
        return self.queues.copy()

    def advance(self, action):
        self.queues[action] += 1
        self.queues -= (self.np_random.random(4) < self.RATES) & (self.queues > 0)
        return -self.queues.sum()

    def rule(self):
        return int(((self.queues + 1) / np.sqrt(self.RATES)).argmin())
