"""Short names for environments and configurations, from the settings that tell them apart."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

from rlrun.config import SHARES, flatten
from rlrun.errors import UserError

# Dotted keys, with values written as on the command line.
Settings = dict[str, str]

SHORT_KEYS = {"agent.algorithm": "agent", "network.kind": "network"}
AGENTS: dict[tuple, str] = {("ddqn", "categorical"): "c51", ("ddqn", "quantile"): "qrdqn"}
PRESETS = ("network.kind", "recipe")  # Each brings values for other keys.
FOLLOWS_FROM = {
    f"schedule.{steps}": ["schedule.total_steps", f"schedule.{share}"]
    for steps, share in SHARES.items()
} | {
    "agent.target_tau": ["schedule.target_sync_every"],
    "schedule.train_every": ["schedule.total_steps"],
    "schedule.gradient_steps": ["schedule.total_steps"],
    "code.guide": ["agent.guide"],
    "code.init_from": ["init_from"],
    "code.opponent": ["env.opponent"],
    "horizon": ["env.max_episode_steps"],
}


def as_settings(config: Mapping[str, Any]) -> Settings:
    settings = {printable(key): _as_text(value) for key, value in flatten(config)}
    if name := AGENTS.get((settings.get("agent.algorithm"), settings.get("agent.head"))):
        settings |= {"agent.algorithm": name, "agent.head": "scalar"}  # The name says both.
    return settings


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


def telling_keys(variants: Sequence[Settings], chosen: Set[str], complete: bool) -> list[str]:
    """The keys that differ, less those that merely follow from others and that nobody chose.

    Unless `chosen` is known to be complete, what a preset brings may be the user's own.
    """
    differing = differing_keys(variants)

    def distinct(keys: list[str]) -> int:
        return len({tuple(settings.get(key) for key in keys) for settings in variants})

    def follows(key: str) -> bool:
        possible = (*PRESETS * complete, *FOLLOWS_FROM.get(key, []))
        causes = [cause for cause in possible if cause in differing]
        is_named = key in (*SHORT_KEYS, *PRESETS, *chosen)
        return not is_named and distinct([*causes, key]) == distinct(causes)

    return [key for key in differing if not follows(key)]


def describe(settings: Settings, keys: Sequence[str]) -> str:
    return " ".join(f"{SHORT_KEYS.get(key, key)}={settings.get(key, 'unset')}" for key in keys)


def environment_titles(environments: Sequence[Settings]) -> list[str]:
    names = [
        env.get("env.id", "gym") if env.get("env.name", "gym") == "gym" else env["env.name"]
        for env in environments
    ]
    keys = {
        name: telling_keys(
            [e for e, n in zip(environments, names, strict=True) if n == name], set(), False
        )
        for name in set(names)
    }
    return [
        f"{name} {describe(env, keys[name])}".strip()
        for env, name in zip(environments, names, strict=True)
    ]


def shown_as(
    labels: Sequence[str], titles: Sequence[str], renames: Sequence[str], short: bool = False
) -> dict[str, str]:
    """Each label and title after `--label OLD=NEW`. OLD is all of one, or some of its words."""
    shown = {text: [(word, False) for word in text.split(" ")] for text in [*labels, *titles]}
    for rename in renames:
        # Both sides may hold an equals sign, so take the longest OLD that is there.
        cuts = [index for index, character in enumerate(rename) if character == "="]
        if not any(_rename(shown, rename[:cut], rename[cut + 1 :]) for cut in reversed(cuts)):
            raise UserError(
                f"--label {rename} should be OLD=NEW, with OLD from: {'; '.join(shown)}"
            )
    result = {
        text: " ".join(
            _short(word) if short and not is_new else word for word, is_new in words if word
        )
        for text, words in shown.items()
    }
    if len({result[label] for label in labels}) < len(set(labels)):
        raise UserError("--label would give two configurations the same name.")
    return result


def _short(word: str) -> str:
    return re.sub(r"^(agent|network|schedule|env)\.(?=[^=]+=)", "", word)


def _rename(shown: dict[str, list[tuple[str, bool]]], old: str, new: str) -> bool:
    """Words that are already new are never renamed again."""
    wanted, found = [(_short(word), False) for word in old.split(" ")], False
    for words in shown.values():
        for start in range(len(words)):
            if [(_short(w), is_new) for w, is_new in words[start : start + len(wanted)]] == wanted:
                words[start : start + len(wanted)], found = [(printable(new), True)], True
    return found


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
