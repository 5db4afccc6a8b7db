"""Tic-tac-toe against every line of play, and Connect Four against OpenSpiel's tree search."""

import sys
import tempfile

import numpy as np
import pyspiel

from benchmarks.timing import RLRUN, measure, print_header, print_row
from rlrun import load_policy
from rlrun.policies.evaluation import share_interval
from tests.games import lost_lines

SEEDS = {"tictactoe": range(5), "connect_four": range(1)}  # Tuning saw 100 and up.
GAMES = 200


def against_mcts(policy, simulations, games=GAMES):
    """The greedy policy's share of the points, from both seats. The search is OpenSpiel's usual."""
    game, points = pyspiel.load_game("connect_four"), 0.0
    for index in range(games):
        rollouts = pyspiel.RandomRolloutEvaluator(1, index)
        search = pyspiel.MCTSBot(game, rollouts, 2.0, simulations, 1000, True, index, False)
        state, seat, board = game.new_initial_state(), index % 2, np.zeros((6, 7, 2), np.int8)
        while not state.is_terminal():
            is_ours, legal = state.current_player() == seat, ~board[0].any(1)
            seen = {"observation": board, "action_mask": legal.astype(np.int8)}
            column = policy.act(seen) if is_ours else search.step(state)
            board[5 - board[:, column].sum(), column, 0 if is_ours else 1] = 1
            state.apply_action(column)
        points += (state.returns()[seat] + 1) / 2
    return points / games


def result(env, policy):
    if env == "tictactoe":
        return f"{lost_lines(policy)} lines lost"
    shares = {count: against_mcts(policy, count) for count in (100, 1000)}
    return "; ".join(
        "{:.1%} ({:.0%} to {:.0%}) against {} simulations".format(
            share, *share_interval(share, GAMES), count
        )
        for count, share in shares.items()
    )


def main(envs):
    print_header("Self-play, the whole process on one core", "env", "seed", "seconds", "result")
    for env in envs:
        for seed in SEEDS[env]:
            with tempfile.TemporaryDirectory() as folder:
                run = measure([*RLRUN, f"env={env}", f"seed={seed}", f"hydra.run.dir={folder}"])
                print_row(env, seed, f"{run.seconds:.0f}", result(env, load_policy(folder)))


if __name__ == "__main__":
    main(sys.argv[1:] or SEEDS)
