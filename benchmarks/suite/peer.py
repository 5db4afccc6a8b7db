"""Stable-Baselines3's DQN or PPO at its defaults, on one task. Prints its score and its seconds."""

import json
import sys
import time

import gymnasium
import stable_baselines3
import torch

from benchmarks.suite.tasks import score

settings = json.loads(sys.argv[1])
torch.set_num_threads(1)
env = gymnasium.make(f"suite/{settings['task']}", disable_env_checker=True)
flatten = lambda seen: seen  # noqa: E731
if isinstance(env.observation_space, gymnasium.spaces.Tuple | gymnasium.spaces.Dict):
    env = gymnasium.wrappers.FlattenObservation(env)
    flatten = env.observation
algorithm = getattr(stable_baselines3, settings["algorithm"])
model = algorithm("MlpPolicy", env, seed=0, device="cpu").learn(150_000)
start = time.perf_counter()
found = score(
    settings["task"], lambda seen, _: int(model.predict(flatten(seen), deterministic=True)[0])
)
print(json.dumps({"score": found, "scoring_seconds": time.perf_counter() - start}))
