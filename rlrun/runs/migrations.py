"""Bringing what earlier releases wrote up to the present format, as it is read."""

from contextlib import suppress
from typing import Any

import numpy as np

Values = dict[str, Any]

# What format 1 did, in the keys that came after it. Their defaults would change its runs.
FORMAT_1_BEHAVIOUR: dict[str, Values] = {
    "env": {"wrappers": [], "log_info": [], "action_mask": "none"},
    "agent": {
        "cut_returns": False,
        "advantage_learning": 0.0,
        "normalize_inputs": False,
        "normalize_values": False,
        "target_tau": None,
        "novelty_share": 0.0,
    },
    "network": {"layer_norm": False, "module": None, "kwargs": {}},
    "schedule": {"final_eval_episodes": None, "eval_epsilon": 0.0},
}
FORMAT_2_BEHAVIOUR: dict[str, Values] = {
    "env": {"board": False, "eval_kwargs": {}, "opponent": None, "processes": False},
    "schedule": {"minutes": None, "stop_when_solved": False, "fewest_updates": 0},
    "agent": {
        "memory": False,
        "guide": None,
        "head": "scalar",
        "atoms": 32,
        "input_limit": 8.0,
        "stay_persistence": 0.0,
        "novelty_from": 0,
        "rewards_to_trust": 0,
        "cautious_share": 0.0,
    },
}
FORMAT_2_INTERFACE: Values = {
    "remembers": False,
    "players": 1,
    "uses_globals": False,
    "drawn": {},
    "learnt": {},
}
# Ends a fingerprint that cannot be made again. Format 2 took a script's from its bytecode.
UNKNOWN_CODE = "?"


def upgrade_config(config: Values, version: int) -> Values:
    if not all(isinstance(config.get(name), dict) for name in FORMAT_1_BEHAVIOUR):
        return config  # It is damaged, which its readers will say.
    if version < 2:
        config = _config_from_1(config)
    if version < 3:
        config = config | {name: config[name] | added for name, added in FORMAT_2_BEHAVIOUR.items()}
        config["derived"], code = {}, config.get("code", {})
        names = {"env": config["env"].get("id"), "network": config["network"].get("module")}
        for part, named in names.items():
            if part in code and str(named).startswith("__main__:"):
                code[part] += UNKNOWN_CODE
    return config


def _config_from_1(config: Values) -> Values:
    config = {"init_from": None, "code": {}} | config
    config |= {name: config[name] | added for name, added in FORMAT_1_BEHAVIOUR.items()}
    if isinstance(layers := config["network"].get("conv"), list):
        config["network"]["conv"] = [layer | {"bias": True} for layer in layers]
    # This counted the agent's steps, and applied only where there was no time limit.
    env, cap = config["env"], config["schedule"].get("eval_max_steps")
    applied = isinstance(cap, int) and not env.get("max_episode_steps")
    config["schedule"]["eval_max_steps"] = cap * env.get("action_repeat", 1) if applied else None
    return config


def upgrade_record(record: Values, has_replay: bool) -> Values:
    version = record.pop("format_version")
    if version == 1:
        record["saved"] = has_replay or record.get("status") in ("finished", "interrupted")
    if version < 3 and record.get("status") == "finished":
        with suppress(LookupError, TypeError):  # It is damaged, which its readers will say.
            schedule = record["config"]["schedule"]
            early = "episodes" if schedule["max_episodes"] else "callback"
            record["stopped_by"] = early if record["step"] < schedule["total_steps"] else "steps"
    return record | {"config": upgrade_config(record["config"], version)}


def upgrade_checkpoint(contents: Values) -> Values:
    """A policy, or the state for resuming."""
    is_policy, version = "weights" in contents, contents["format_version"]
    if version < 2:
        contents = _policy_from_1(contents) if is_policy else _state_from_1(contents)
    if version < 3:
        contents = _policy_from_2(contents) if is_policy else _state_from_2(contents)
    return contents


def upgrade_items(items: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A piece of one of the replay's rings. Until format 3, every weight and sign was 1."""
    if items.dtype.names == dtype.names:
        return items
    upgraded = np.ones(len(items), dtype)
    for name in items.dtype.names or ():
        upgraded[name] = items[name]
    return upgraded


def _policy_from_2(policy: Values) -> Values:
    _keep_input_limit(policy["architecture"])
    stay_values = np.full(policy["architecture"]["actions"], np.inf)
    return policy | FORMAT_2_INTERFACE | {"stay_values": stay_values}


def _keep_input_limit(architecture: Values) -> None:
    if architecture.get("normalize_inputs"):
        architecture["input_limit"] = FORMAT_2_BEHAVIOUR["agent"]["input_limit"]


def _state_from_2(state: Values) -> Values:
    agent = state["trainer"]["agent"]
    agent["rewards_seen"], explorer = int(agent["rewarded"]), agent["explorer"]
    explorer |= {"cautious": [False] * len(explorer["held"]), "usual_gap": 0.0, "only_reward": None}
    agent["moments"] = np.append(np.broadcast_to(agent["moments"], 7), [0, 0])
    _keep_input_limit(state.get("architecture", {}))
    state["trainer"]["metrics"]["lengths"] = 0, 0
    state["evaluator"]["played"] = 0, 0.0
    for env in state["environments"]["envs"]:
        start, count = env["origin"]
        origin = {"seed" if isinstance(start, int) else "generator": start}
        env |= {"origin": (origin, count), "attributes": None}
    return state | {
        "interface": FORMAT_2_INTERFACE | {"encoder": state["encoder"]},
        "ending": (None, None),
        "best": state["best"] and _policy_from_2(state["best"]),
    }


def _policy_from_1(policy: Values) -> Values:
    actions = {"sizes": [policy["architecture"]["actions"]], "starts": [policy["first_action"]]}
    return policy | {"actions": actions, "mask_source": None}


def _state_from_1(state: Values) -> Values:
    loop = state["trainer"]
    agent, envs = loop["agent"], loop["envs"]
    loop["greedy"] = loop["actions"]
    loop["metrics"]["returns"] = None
    agent["explorer"] = {"held": agent["held"], "ages": [0] * len(envs), "random": agent["random"]}
    agent["approximator"]["buffers"] = {}
    # Every step of the episode so far, which the replay cuts down to n - 1.
    agent["replay"]["pending"] = np.array([len(env["actions"]) for env in envs])
    agent |= {"moments": 0.0, "next_input_scaling": 0, "rewarded": True}
    for env in envs:
        env |= {"origin": (env["generator"] or env["seed"], 0), "length": len(env["actions"])}
    return state | {
        "environments": {"envs": envs, "globals": None},
        "evaluator": {"step": state["evaluator"]["step"], "history": []},
        "best": state["best"] and _policy_from_1(state["best"]),
        "precision": "auto",
        "tables": {name: (*mark, None, []) for name, mark in state["tables"].items()},
    }
