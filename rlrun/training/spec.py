"""Checking a config against its environment and this machine, before anything is written."""

from copy import deepcopy
from dataclasses import dataclass

from rlrun.adapters.encoders import Encoder, ImageEncoder
from rlrun.adapters.making import make_gym_env
from rlrun.adapters.spaces import choose_encoder
from rlrun.agent.architecture import Architecture
from rlrun.agent.replay import replay_bytes
from rlrun.config import Config, ScheduleConfig
from rlrun.errors import UserError
from rlrun.training.memory import memory_limit

LIBRARY_BYTES = 500_000_000  # Python, torch and Numba.
BYTES_A_PARAMETER = 4 * 12  # Weights, target, gradient and moments, and their copies in a save.
BYTES_A_UNIT = 4 * 3  # For each sample in a batch.


@dataclass
class RunSpec:
    """What a run is built from. The config has its derived values filled in."""

    config: Config
    encoder: Encoder
    actions: int
    first_action: int

    @property
    def architecture(self) -> Architecture:
        channels, *sides = self.encoder.frame_shape
        shape = [channels * self.encoder.stack, *sides]
        return Architecture.fit(self.config.network, shape, self.encoder.frame_scale, self.actions)

    def memory_needs(self) -> dict[str, int]:
        agent, architecture = self.config.agent, self.architecture
        frames = self.encoder.frame_shape, self.encoder.frame_dtype
        network = BYTES_A_PARAMETER * architecture.parameter_count()
        batch = BYTES_A_UNIT * architecture.unit_count() * agent.batch_size
        return {
            "agent.replay_capacity": replay_bytes(agent.replay_capacity, *frames),
            "agent.n_step": replay_bytes(2 * agent.n_step, *frames),
            "env.num_envs": replay_bytes(2 * self.config.env.num_envs * agent.n_step, *frames),
            "network.hidden": network,
            "agent.batch_size": batch,
        }

    def memory_bytes(self) -> int:
        return LIBRARY_BYTES + sum(self.memory_needs().values())


def make_spec(config: Config) -> RunSpec:
    config = deepcopy(config)
    with make_gym_env(config.env) as env:
        space, actions, registered = env.observation_space, env.action_space, env.spec
    if registered is not None:
        config.env.max_episode_steps = registered.max_episode_steps
        if config.env.solved_return is None:
            config.env.solved_return = registered.reward_threshold
    encoder = choose_encoder(config.env, space, wants_images=config.network.kind == "cnn")
    if config.network.kind == "auto":
        config.network.kind = "cnn" if isinstance(encoder, ImageEncoder) else "mlp"
    # A file's settings for one kind of network give way when the command line names another.
    if config.network.kind != "cnn":
        config.network.conv = None
    if isinstance(encoder, ImageEncoder):
        config.env.input_scale = None
    _fix_durations(config.schedule)
    spec = RunSpec(config, encoder, int(actions.n), int(actions.start))  # type: ignore[attr-defined]
    _check_memory(spec)
    if config.device not in ("auto", "cpu"):
        from rlrun.agent.devices import pick_device  # Needs torch, which takes a second to load.

        pick_device(config.device, spec.architecture)
    return spec


def _fix_durations(schedule: ScheduleConfig) -> None:
    """Turn shares of the run into steps, so that extending it later does not move them."""
    total = schedule.total_steps
    if schedule.warmup_steps is None:
        schedule.warmup_steps = round(schedule.warmup_share * total)
    if schedule.epsilon_decay_steps is None:
        schedule.epsilon_decay_steps = round(schedule.epsilon_decay_share * total)
    if schedule.lr_decay_steps is None:
        schedule.lr_decay_steps = total
    if schedule.eval_max_steps is None:
        schedule.eval_max_steps = max(500, total // 50)


def _check_memory(spec: RunSpec) -> None:
    needed, limit = spec.memory_bytes(), memory_limit()
    if needed > limit:
        key, size = max(spec.memory_needs().items(), key=lambda need: need[1])
        raise UserError(
            f"This run needs {needed / 1e9:,.1f} GB of memory, and {limit / 1e9:,.1f} GB is all "
            f"there is. Lower {key}, which accounts for {size / 1e9:,.1f} GB."
        )
