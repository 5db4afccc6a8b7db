"""Tiny games for two whose values are known, and a check of tic-tac-toe's whole tree."""

import random

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

LINES = [range(0, 3), range(3, 6), range(6, 9), range(0, 9, 3), range(1, 9, 3), range(2, 9, 3)]
LINES += [range(0, 9, 4), range(2, 7, 2)]

# For each state, and each of its actions: the mover's reward, who moves next, and where.
AGAIN, PASS, END = "again", "pass", "end"
TREES = {
    "turns": [[(0, PASS, 1), (0, END, 0)], [(1, END, 0), (-1, END, 0)]],
    "twice": [[(0, AGAIN, 1), (0, END, 0)], [(1, END, 0), (-1, END, 0)]],
    "early": [[(2, PASS, 1), (1, AGAIN, 1)], [(1, END, 0), (0, END, 0)]],
    "masked": [[(0, PASS, 1), (0, END, 0)], [None, (-1, END, 0)]],
    "chance": [[(0, [PASS, AGAIN, AGAIN, AGAIN], 1), (0, END, 0)], [(1, END, 0), (0, END, 0)]],
}


class Tree(AECEnv):
    metadata = {}  # noqa: RUF012

    def __init__(self, tree="turns", players=2, tax=0):
        self.tree, self.tax = TREES[tree], tax
        self.possible_agents = ["north", "south", "east"][:players]

    def observation_space(self, agent):
        return spaces.Dict(observation=spaces.Discrete(2), action_mask=spaces.MultiBinary(2))

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observe(self, agent):
        mask = np.int8([move is not None for move in self.tree[self.at]])
        return {"observation": self.at, "action_mask": mask}

    def reset(self, seed=None, options=None):
        self.agents, self.chance, self.at = self.possible_agents[:], random.Random(seed), 0
        self.agent_selection = self.agents[0]
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.rewards, self.infos = dict.fromkeys(self.agents, 0), {a: {} for a in self.agents}

    def step(self, action):
        mover, other = sorted(self.agents, key=lambda agent: agent != self.agent_selection)
        reward, then, self.at = self.tree[self.at][action]
        then = self.chance.choice(then) if isinstance(then, list) else then
        self.rewards = {mover: reward, other: -reward - self.tax}
        self.terminations = dict.fromkeys(self.agents, then == END)
        self.agent_selection = mover if then == AGAIN else other


class AtOnce(ParallelEnv):
    possible_agents = ("north", "south")


def lost_lines(policy):
    """How many games of tic-tac-toe it loses, from both seats, against every line of play."""

    def lost(ours, theirs, is_our_move):
        if any(theirs.issuperset(line) for line in LINES):
            return 1
        free = set(range(9)) - ours - theirs
        if not free or any(ours.issuperset(line) for line in LINES):
            return 0
        if not is_our_move:
            return sum(lost(ours, theirs | {cell}, True) for cell in free)
        planes = np.int8([[cell in cells for cells in (ours, theirs, free)] for cell in range(9)])
        seen = {"observation": planes[:, :2].reshape(3, 3, 2), "action_mask": planes[:, 2]}
        return lost(ours | {policy.act(seen)}, theirs, False)

    return lost(set(), set(), True) + lost(set(), set(), False)
