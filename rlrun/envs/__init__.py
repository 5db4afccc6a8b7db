"""The built-in environments. Importing this registers them with Gymnasium."""

from gymnasium import register

register("rlrun/PuckWorld-v0", "rlrun.envs.puckworld:PuckWorld", max_episode_steps=500)
register("rlrun/PuckWorldBook-v0", "rlrun.envs.puckworld:PuckWorldBook", max_episode_steps=1000)
register("rlrun/MaxBias-v0", "rlrun.envs.maxbias:MaxBias")
register("rlrun/HillClimb-v0", "rlrun.envs.hillclimb:HillClimb", max_episode_steps=2000)
