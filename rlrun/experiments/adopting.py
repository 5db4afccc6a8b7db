"""The settings that a run takes over from the one that `init_from` names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rlrun.config import set_value
from rlrun.errors import UserError
from rlrun.experiments.idle_keys import LAYER_KEYS
from rlrun.runs.folder import RunFolder

ADOPTED = (
    *(f"network.{name}" for name in ("kind", "kwargs", "module", *LAYER_KEYS)),
    *("agent.head", "agent.atoms", "agent.memory"),
    *(f"env.{name}" for name in ("board", "frame_size", "frame_stack", "scaling", "input_scale")),
)


def adopt_network(settings: dict[str, Any], typed: Mapping[str, str]) -> dict[str, Any]:
    """A run that starts from another's policy has that one's network, and its inputs."""
    if not isinstance(source := settings.get("init_from"), str):
        return settings
    folder = RunFolder(Path(source).parent.parent if Path(source).is_file() else Path(source))
    if not folder.holds_run():
        raise UserError(f"init_from={source} is not a run's folder, or a checkpoint in one.")
    theirs = folder.read_record().config
    named = {key.partition(".kwargs.")[0] + ".kwargs" * (".kwargs." in key) for key in typed}
    if "network" in typed and settings["network"]["kind"] != "auto":
        named.add("network.kind")
    if "agent" in typed:
        named.add("agent.head")
    for key in ADOPTED:
        section, name = key.split(".")
        value = theirs[section][name]
        if key in named and settings[section][name] != value:
            raise UserError(f"{key} is {value} in init_from={source}, and must stay so.")
        set_value(settings, key, value)
    return settings
