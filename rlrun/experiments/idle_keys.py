"""A value that the user gave is used, or else refused."""

from collections.abc import Callable, Sequence

from rlrun.adapters.encoders import VectorEncoder
from rlrun.config import SHARES
from rlrun.errors import UserError
from rlrun.training.job import Job
from rlrun.training.spec import RunSpec

LAYER_KEYS = ("hidden", "activation", "dueling", "layer_norm", "conv")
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
    (["env.processes"], lambda s: s.config.env.num_envs == 1, "env.num_envs above 1"),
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
