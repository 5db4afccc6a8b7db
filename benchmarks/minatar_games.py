"""MinAtar's five games, as `env.id=benchmarks.minatar_games:MinBreakout` and so on.

MinAtar is under the GPL, so it is used in benchmarks and nowhere in rlrun itself.
"""

import gymnasium

GAMES = {
    "MinAsterix": "asterix",
    "MinBreakout": "breakout",
    "MinFreeway": "freeway",
    "MinSeaquest": "seaquest",
    "MinSpaceInvaders": "space_invaders",
}

for name, game in GAMES.items():
    gymnasium.register(
        name, "minatar.gym:BaseEnv", kwargs={"game": game, "use_minimal_action_set": True}
    )
