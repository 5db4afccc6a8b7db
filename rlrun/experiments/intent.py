"""Holding a launch to what the user asked for. A value that they gave is used, or else refused."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rlrun.adapters.encoders import VectorEncoder
from rlrun.config import SHARES, set_value
from rlrun.errors import UserError
from rlrun.experiments.overrides import Override
from rlrun.runs.folder import RunFolder
from rlrun.training.job import Job
from rlrun.training.spec import RunSpec

LAYER_KEYS = ("hidden", "activation", "dueling", "layer_norm", "conv")
ADOPTED = (
    *(f"network.{name}" for name in ("kind", "kwargs", "module", *LAYER_KEYS)),
    *("agent.head", "agent.atoms"),
    *(f"env.{name}" for name in ("board", "frame_size", "frame_stack", "scaling", "input_scale")),
)
# Only the user sets these, so they count in a file too, unless the command line names a network.
NULL_UNLESS_MEANT = ("network.conv", "env.input_scale", "env.frame_size")


def _is_vector(spec: RunSpec) -> bool:
    return isinstance(spec.interface.encoder, VectorEncoder)


# Keys, when they have no effect, and why.
IDLE: list[tuple[Sequence[str], Callable[[RunSpec], object], str]] = [
    (["network.conv"], lambda s: s.config.network.kind != "cnn", "network=cnn"),
    (["env.frame_size"], _is_vector, "pictures"),
    (["env.input_scale"], lambda s: not _is_vector(s), "observations that are not pictures"),
    (
        [f"network.{key}" for key in LAYER_KEYS],
        lambda s: s.config.network.module,
        "rlrun's own networks",
    ),
    (["network.kwargs"], lambda s: not s.config.network.module, "network.module"),
    (["agent.atoms"], lambda s: s.config.agent.head == "scalar", "agent=c51 and agent=qrdqn"),
    (
        ["agent.loss", "agent.huber_delta"],
        lambda s: s.config.agent.head != "scalar",
        "agent=dqn and agent=ddqn",
    ),
    (["agent.huber_delta"], lambda s: s.config.agent.loss == "mse", "agent.loss=huber"),
    (
        ["agent.priority_alpha", "agent.priority_beta"],
        lambda s: not s.config.agent.prioritized,
        "agent.prioritized=true",
    ),
    (
        ["schedule.epsilon_decay_steps", "schedule.epsilon_decay_share"],
        lambda s: s.config.schedule.epsilon_decay == "constant",
        "an epsilon that decays",
    ),
]


def one_route(override: Override) -> Override:
    """`network.kind=cnn` is `network=cnn`, with the settings that come with it."""
    if override.key == "network.kind":
        override.key = override.prefix = "network"
    return override


def check_all_used(jobs: Sequence[Job]) -> None:
    """In a sweep, a value need only count in one job."""
    idle = [_idle_keys(job) for job in jobs]
    for key, reason in idle[0].items():
        if all(key in found for found in idle):
            raise UserError(f"{key} would have no effect: it is only for {reason}. Leave it out.")


def _idle_keys(job: Job) -> dict[str, str]:
    typed = {word.lstrip("+~").partition("=")[0] for word in job.overrides if word[-5:] != "=null"}
    typed |= {key.rpartition(".")[0] for key in typed if ".kwargs." in key}
    if "network" not in typed:
        typed |= {key for key in NULL_UNLESS_MEANT if (job.chosen or {}).get(key, "null") != "null"}
    idle = {
        key: reason
        for keys, is_idle, reason in IDLE
        for key in keys
        if key in typed and is_idle(job.spec)
    }
    schedule = job.spec.config.schedule
    for steps, share in SHARES.items():
        if share and f"schedule.{share}" in typed:
            wanted = round(getattr(schedule, share) * schedule.total_steps)
            if getattr(schedule, steps) != wanted:
                idle[f"schedule.{share}"] = f"schedule.{steps}=null"
    return idle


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
