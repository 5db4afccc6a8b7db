"""Stable-Baselines3's DQN under the settings given as JSON. Prints its speed and its score."""

import json
import sys
import time

import gymnasium
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack


class OneConvolution(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 16 * 8 * 8)
        self.conv = torch.nn.Conv2d(space.shape[-1], 16, 3)

    def forward(self, pictures):
        return self.conv(pictures.permute(0, 3, 1, 2)).relu().flatten(1)


settings = json.loads(sys.argv[1])
env_id, steps, episodes = settings.pop("env"), settings.pop("steps"), settings.pop("episodes", 0)
device, games = settings.pop("device", "cpu"), settings.pop("games", 1)
torch.set_num_threads(1)
if "Pong" in env_id:
    import ale_py

    gymnasium.register_envs(ale_py)
    model = DQN(
        "CnnPolicy", VecFrameStack(make_atari_env(env_id, games), 4), device=device, **settings
    )
elif "MinBreakout" in env_id:
    layers = {"features_extractor_class": OneConvolution, "net_arch": [128]}
    model = DQN("MlpPolicy", env_id, device="cpu", policy_kwargs=layers, **settings)
else:
    model = DQN("MlpPolicy", env_id, device="cpu", **settings)

if device == "cuda":
    model.learn(200)  # Starting CUDA's libraries is left out, on both sides.
start = time.perf_counter()
model.learn(steps)
result = {"steps_per_second": steps / (time.perf_counter() - start)}
if episodes:
    start = time.perf_counter()
    result["score"] = float(evaluate_policy(model, gymnasium.make(env_id), episodes, warn=False)[0])
    result["scoring_seconds"] = time.perf_counter() - start
print(json.dumps(result))
