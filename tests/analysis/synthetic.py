"""Run folders with known numbers, in the form that the trainer writes."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from rlrun.config import Config
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.plan import Plan, Planned

DEFAULTS = {
    "env.name": "cartpole",
    "env.id": "CartPole-v1",
    "env.solved_return": 475.0,
    "network.kind": "mlp",
}


def make_config(seed=0, settings=None):
    config = asdict(Config(seed=seed))
    for key, value in (DEFAULTS | (settings or {})).items():
        *parents, name = key.split(".")
        section = config
        for parent in parents:
            section = section[parent]
        section[name] = value
    return config


def write_plan(path, numbers):
    jobs = {RunFolder(path / str(seed)): Planned(make_config(seed), None) for seed in numbers}
    Plan(path, jobs).write()


def write_run(
    path,
    seed=0,
    settings=None,
    *,
    scores=(10, 20),
    returns=(1, 2, 3),
    status="finished",
    chosen=None,
    **evals,
):
    """A run with an evaluation every 1,000 steps and 2 seconds, and evenly spaced episodes."""
    folder = RunFolder(path)
    steps = 1000 * np.arange(1, len(scores) + 1)
    total = 1000 * len(scores)
    folder.write_record(
        Record(make_config(seed, settings), status, step=total, chosen=chosen, random_return=25.0)
    )
    episodes = np.arange(1, len(returns) + 1)
    endings = episodes * total // max(1, len(returns))
    tables = {
        "episodes": {
            "step": endings,
            "episode": episodes,
            "episode_return": np.array(returns, float),
            "episode_length": np.diff(endings, prepend=0),
            "seconds": endings / 500,
        },
        "train": {"step": steps, "epsilon": 0.5, "loss": 1000 / steps, "seconds": steps / 500},
        "eval": {
            "step": steps,
            "return_mean": np.array(scores, float),
            "q_predicted": 5.0,
            "q_realised": 3.5,
            "capped": 0,
            "episodes": 30,
            "episode": np.searchsorted(endings, steps, side="right"),
            "seconds": steps / 500,
        }
        | evals,
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder.table(name), index=False)
    return folder


def write_learning_run(path, seed, settings=None, *, episodes=400, evaluations=40, pace=1, **more):
    """A run whose returns rise noisily to 500."""
    rng = np.random.default_rng([seed, int(pace * 1000)])
    middle = rng.normal(0.45, 0.08) / pace

    def curve(count, noise):
        rising = 500 / (1 + np.exp((middle - np.linspace(0, 1, count)) * 14))
        return np.clip(rising + rng.normal(0, noise, count), 9, 500).round(1)

    scores = curve(evaluations, 15)
    values = {"q_predicted": curve(evaluations, 5) / (7 + pace), "q_realised": scores / 10}
    return write_run(
        path, seed, settings, scores=scores, returns=curve(episodes, 50), **values, **more
    )
