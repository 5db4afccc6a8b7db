"""Short names for environments and configurations, from the settings that tell them apart."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rlrun.config import flatten

# Dotted keys, with values written as on the command line.
Settings = dict[str, str]

SHORT_KEYS = {"agent.algorithm": "agent", "network.kind": "network"}
FOLLOWS_FROM = {
    "schedule.warmup_steps": ["schedule.total_steps", "schedule.warmup_share"],
    "schedule.epsilon_decay_steps": ["schedule.total_steps", "schedule.epsilon_decay_share"],
    "schedule.lr_decay_steps": ["schedule.total_steps"],
    "schedule.eval_every": ["schedule.total_steps"],
    "schedule.eval_max_steps": ["schedule.total_steps"],
}


def as_settings(config: Mapping[str, Any]) -> Settings:
    return {printable(key): _as_text(value) for key, value in flatten(config)}


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _as_text(value: object) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"(?!true$|false$|null$)[^\W\d]\S*", value)
    text = str(value) if is_word else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return printable(text)


def differing_keys(variants: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for settings in variants for key in settings)
    differing = (key for key in keys if len({settings.get(key) for settings in variants}) > 1)
    return sorted(differing, key=lambda key: key not in SHORT_KEYS)


def telling_keys(variants: Sequence[Settings]) -> list[str]:
    """The keys that differ, less those whose values merely follow from others."""
    differing = differing_keys(variants)

    def distinct(keys: list[str]) -> int:
        return len({tuple(settings.get(key) for key in keys) for settings in variants})

    def follows(key: str) -> bool:
        # A kind of network brings tuned values for any other key.
        causes = [c for c in ("network.kind", *FOLLOWS_FROM.get(key, [])) if c in differing]
        return key not in SHORT_KEYS and distinct([*causes, key]) == distinct(causes)

    return [key for key in differing if not follows(key)]


def describe(settings: Settings, keys: Sequence[str]) -> str:
    return " ".join(f"{SHORT_KEYS.get(key, key)}={settings.get(key, 'unset')}" for key in keys)


def environment_titles(environments: Sequence[Settings]) -> list[str]:
    names = [
        env.get("env.id", "gym") if env.get("env.name", "gym") == "gym" else env["env.name"]
        for env in environments
    ]
    keys = {
        name: differing_keys([e for e, n in zip(environments, names, strict=True) if n == name])
        for name in set(names)
    }
    return [
        f"{name} {describe(env, keys[name])}".strip()
        for env, name in zip(environments, names, strict=True)
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
