"""A PettingZoo game for two as one Gymnasium environment, seen by whoever is to move."""

import math
import sys
from typing import Any

import gymnasium

from rlrun.errors import StepError, UserError


def game_classes() -> tuple[type, ...]:
    """PettingZoo is an extra. A module that defines a game has imported it."""
    pettingzoo = sys.modules.get("pettingzoo")
    return (pettingzoo.AECEnv, pettingzoo.ParallelEnv) if pettingzoo else ()


class TwoPlayers(gymnasium.Env):
    """A step's reward is that of the player who made the move."""

    def __init__(self, game: Any, name: str | None) -> None:
        self.game, self.metadata = game, getattr(game, "metadata", {})
        self.render_mode = getattr(game, "render_mode", None)
        self.players = list(getattr(game, "possible_agents", ()))
        self.mover = 0  # The index of the player who is to move.
        if len(self.players) != 2:
            raise UserError(
                f"env.id={name} lists {len(self.players)} players in possible_agents, and "
                "self-play is for two."
            )
        if not hasattr(game, "agent_iter") or self.metadata.get("is_parallelizable"):
            raise UserError(
                f"In env.id={name} the players move at once. Self-play needs an AECEnv in which "
                "they take turns, since a greedy policy can be exploited otherwise."
            )
        first, second = ((game.observation_space(p), game.action_space(p)) for p in self.players)
        if first != second:
            raise UserError(
                f"The players of env.id={name} have different spaces. One network plays both "
                "seats, so give them the same observation_space and action_space."
            )
        self.observation_space, self.action_space = first

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        super().reset(seed=seed)
        # The game's own generator cannot be saved. Seeding it from ours makes episodes replayable.
        self.game.reset(seed=int(self.np_random.integers(2**31)))
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game = self.game
        game.step(action)
        rewards = [float(game.rewards[player]) for player in self.players]
        if not math.isclose(rewards[0], -rewards[1], rel_tol=1e-6, abs_tol=1e-9):
            raise StepError(
                f"the players' rewards are {rewards[0]:g} and {rewards[1]:g}. Self-play needs "
                "each step's rewards to sum to zero"
            )
        reward, (observation, info) = rewards[self.mover], self._look()
        endings = any(game.terminations.values()), any(game.truncations.values())
        return observation, reward, *endings, info

    def _look(self) -> tuple[Any, dict[str, Any]]:
        player = self.game.agent_selection
        self.mover = self.players.index(player)
        return self.game.observe(player), self.game.infos[player]

    def render(self) -> Any:
        return self.game.render()

    def close(self) -> None:
        self.game.close()
