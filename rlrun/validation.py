"""Turning plain values into a Config, or into a message that names the key at fault."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from rlrun.config import Config, Wrapper
from rlrun.errors import UserError, suggest

WANTED = {
    bool: "true or false",
    str: "text",
    float: "a number",
    list: "a list, such as [64,64]",
    dict: "a mapping of keys to values",
}


def parse_config(values: Mapping[str, Any]) -> Config:
    return consistent(parse_values(values))


def parse_values(values: Mapping[str, Any]) -> Config:
    """Checks each value by itself."""
    config: Config = _parse(Config, values, "")
    if config.env.id is None:
        raise UserError("env.id is not set. Name an environment, such as env.id=CartPole-v1")
    return config


def consistent(config: Config) -> Config:
    agent, network, schedule = config.agent, config.network, config.schedule
    if agent.batch_size > agent.replay_capacity:
        raise UserError(
            f"agent.batch_size={agent.batch_size} is more than agent.replay_capacity="
            f"{agent.replay_capacity}. Lower the first or raise the second."
        )
    every = schedule.train_every if isinstance(schedule.train_every, int) else 0
    first_update = max(schedule.warmup_steps or 0, every)
    if first_update > schedule.total_steps:
        key = "warmup_steps" if first_update == schedule.warmup_steps else "train_every"
        raise UserError(
            f"schedule.{key}={first_update} outlasts schedule.total_steps={schedule.total_steps}, "
            "so nothing would be learnt. Lower the first or raise the second."
        )
    if agent.target_tau not in ("auto", None) and schedule.target_sync_every:
        raise UserError(
            f"agent.target_tau={agent.target_tau} moves the target at each update, and "
            f"schedule.target_sync_every={schedule.target_sync_every} copies it. Set one to null."
        )
    if agent.head == "categorical" and not agent.normalize_values:
        raise UserError("agent=c51 finds its range of returns by agent.normalize_values=true")
    if network.kind == "linear" and network.hidden:
        raise UserError("network=linear has no hidden layers. For network.hidden, use network=mlp")
    for key in config.env.log_info:
        if not re.fullmatch(r"[\w./-]+", key):
            raise UserError(
                f"env.log_info: {key!r} cannot name a column. Use letters, digits and _"
            )
    for index, layer in enumerate(network.conv if isinstance(network.conv, list) else []):
        if (layer.kind == "conv") != (layer.channels is not None):
            raise UserError(f"network.conv.{index}: give channels to each conv, and to no pool.")
        if layer.kind != "conv" and 2 * layer.padding > layer.kernel:
            raise UserError(f"network.conv.{index}: a pool's padding is at most half its kernel.")
        if layer.kind != "conv" and not layer.bias:
            raise UserError(f"network.conv.{index}: a pool has no bias to turn off. Leave it out.")
    return config


def _parse(kind: Any, value: Any, key: str, also: str = "", wanted: str | None = None) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # One kind of value, or else null or a word such as auto.
        words = [
            word for part in arguments if get_origin(part) is Literal for word in get_args(part)
        ]
        if value in words or (value is None and NoneType in arguments):
            return value
        (plain,) = (p for p in arguments if p is not NoneType and get_origin(p) is not Literal)
        return _parse(plain, value, key, "".join(f"{word} or " for word in words))
    if origin is Annotated:
        rule = arguments[1]
        parsed = _parse(arguments[0], value, key, also, rule.wanted)
        if not rule.holds(parsed):
            raise _mistake(key, value, also + rule.wanted)
        return parsed
    if origin is Literal:
        if value not in arguments:
            raise UserError(f"{key}={value} is not a choice. {suggest(value, arguments)}")
        return value
    if kind is Wrapper and isinstance(value, str):
        return Wrapper(value)
    if is_dataclass(kind) and isinstance(value, Mapping):
        return _parse_section(kind, value, f"{key}." if key else "")
    if origin is list and isinstance(value, list):
        return [_parse(arguments[0], item, f"{key}.{index}") for index, item in enumerate(value)]
    if origin is dict and isinstance(value, dict):
        # As run.json will give it back, so that a resumed run builds the same environment.
        return json.loads(json.dumps(value))
    if key == "name" and type(value) in (int, float):
        return str(value)
    if kind in (bool, str) and isinstance(value, kind):
        return value
    is_number = type(value) in (int, float) and abs(value) <= sys.float_info.max
    if is_number and (kind is float or (kind is int and value == int(value))):
        return kind(value)
    raise _mistake(key, value, also + (wanted or WANTED.get(origin or kind, WANTED[dict])))


def _parse_section(section: Any, values: Mapping[str, Any], prefix: str) -> Any:
    kinds = {prefix + field.name: field.type for field in fields(section)}
    parsed = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        if key not in kinds:
            raise UserError(f"There is no setting {key}. {suggest(key, kinds)}")
        parsed[name] = _parse(kinds[key], value, key)
    return section(**parsed)


def _mistake(key: str, value: Any, wanted: str) -> UserError:
    return UserError(f"{key} must be {wanted}, not {'null' if value is None else repr(value)}.")
