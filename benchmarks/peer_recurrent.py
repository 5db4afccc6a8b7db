"""sb3-contrib's RecurrentPPO at its defaults, until it reaches a task's goal or its time is up."""

import json
import sys
import time

import gymnasium
import torch
from sb3_contrib import RecurrentPPO

from benchmarks.suite.tasks import TASKS, score

settings = json.loads(sys.argv[1])
torch.set_num_threads(1)
name, state = settings["task"], None
env = gymnasium.wrappers.FlattenObservation(gymnasium.make(f"suite/{name}"))
model = RecurrentPPO("MlpLstmPolicy", env, seed=0, device="cpu")
TASKS[name] = TASKS[name]._replace(episodes=20)


def act(observation, reward):
    global state
    action, state = model.predict(
        env.observation(observation), None if reward is None else state, deterministic=True
    )
    return int(action)


seconds, found = 0.0, -float("inf")
while seconds < settings["seconds"] and found < TASKS[name].good:
    start = time.perf_counter()
    model.learn(2048, reset_num_timesteps=False)
    seconds += time.perf_counter() - start
    found = score(name, act)
print(json.dumps({"score": found, "seconds": seconds}))
