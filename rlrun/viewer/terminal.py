"""A person against a two-player run's agent, in the terminal."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from rlrun.adapters import masks
from rlrun.driver.copies import Copy
from rlrun.policies.episodes import play_episodes
from rlrun.policies.players import Player
from rlrun.policies.trained import Trained
from rlrun.viewer.controls import action_names

MARKS = {0: ".", 1: "X", -1: "O", 2: "O"}


def board_text(observation: Any, actions: int) -> str:
    """Where the actions are the cells or the columns, it shows their numbers."""
    if isinstance(observation, Mapping):
        parts = [part for key, part in observation.items() if key != masks.KEY]
        return "\n\n".join(board_text(part, actions) for part in parts)
    grid = np.asarray(observation)
    if grid.ndim == 3 and grid.shape[0] <= 3 < grid.shape[2]:
        grid = np.moveaxis(grid, 0, 2)
    if grid.ndim == 3 and grid.shape[2] >= 2 and np.isin(grid, (0, 1)).all():
        grid = grid[..., 0].astype(int) - grid[..., 1]  # A plane for each player.
    side = round(grid.size**0.5)
    if grid.ndim == 1 and side > 2 and side**2 == grid.size == actions:
        grid = grid.reshape(side, side)
    if grid.ndim != 2:
        return str(observation)
    are_marks = np.isin(grid, list(MARKS)).all() and not np.isin((-1, 2), grid).all()
    cells = [MARKS[code] if are_marks else f"{code:g}" for code in grid.ravel().tolist()]
    if are_marks and grid.size == actions:
        cells = [str(index) if cell == "." else cell for index, cell in enumerate(cells)]
    elif grid.shape[1] == actions:
        cells += map(str, range(actions))
    width, rows = max(map(len, cells)), np.reshape(cells, (-1, grid.shape[1]))
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in rows)


def view_of(copy: Copy, seat: int, actions: int) -> str:
    """One seat's throughout, so that a player's marks do not change with the turn."""
    table = copy.unwrapped
    return board_text(table.game.observe(table.players[seat]), actions)


def play_against(trained: Trained, second: bool) -> None:
    """One game. The end of input, or q, gives it up."""
    actions, greedy, seats = trained.interface.actions, trained.greedy(), []

    def begin(copy: Copy, seed: int) -> Player:
        seats.append(1 - copy.mover if second else copy.mover)
        agent, names = greedy(copy, seed), action_names(None, copy.unwrapped.game, actions)

        def play() -> tuple[int, None]:
            if copy.mover == seats[0]:
                print(f"\n{view_of(copy, seats[0], actions.count)}\n")
                return _ask(names, copy.mask), None
            action, _ = agent()
            print(f"The agent plays {names[action]}.")
            return action, None

        return play

    with trained.scorer.driving() as driver, suppress(EOFError):
        for _ in play_episodes(driver, begin, [secrets.randbelow(2**30)]):
            pass
        (copy,), (seat,) = driver.copies, seats
        score = -copy.episode_return if seat else copy.episode_return
        print(f"\n{view_of(copy, seat, actions.count)}\n")
        print("You win." if score > 0 else "The agent wins." if score < 0 else "It is a draw.")


def _ask(names: list[str], mask: np.ndarray) -> int:
    legal = {name: index for index, name in enumerate(names) if not mask.size or mask[index]}
    prompt = f"Your move ({', '.join(legal)}; q quits): "
    while (typed := input(prompt).strip().lower()) not in legal:
        if typed in ("q", "quit"):
            raise EOFError
        print(f"{typed!r} is not a legal move.")
    return legal[typed]
