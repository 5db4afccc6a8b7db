"""Every setting, with its general default and the values that it allows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal


@dataclass(frozen=True)
class Rule:
    wanted: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Rule("a whole number, 1 or more", lambda n: 1 <= n < 2**63)]
Whole = Annotated[int, Rule("a whole number, 0 or more", lambda n: 0 <= n < 2**63)]
Positive = Annotated[float, Rule("a number above 0", lambda x: x > 0)]
Share = Annotated[float, Rule("a number from 0 to 1", lambda x: 0 <= x <= 1)]


@dataclass
class EnvConfig:
    name: str = "gym"
    id: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    max_episode_steps: Count | None = None
    num_envs: Count = 1
    scaling: Literal["auto", "none"] = "auto"
    input_scale: list[float] | None = None
    frame_size: Count | None = None
    frame_stack: Count | None = None
    action_repeat: Count = 1
    atari: bool = False
    shaping: Literal["none", "clip", "cartpole", "mountaincar"] = "none"
    solved_return: float | None = None


@dataclass
class AgentConfig:
    algorithm: Literal["dqn", "ddqn"] = "ddqn"
    gamma: Share = 0.99
    lr: Positive = 2e-3
    batch_size: Count = 64
    replay_capacity: Count = 100_000
    n_step: Count = 1
    loss: Literal["mse", "huber"] = "mse"
    huber_delta: Positive = 1.0
    max_grad_norm: Positive | None = None
    adam_eps: Positive = 1e-8
    exploration_hold: Count = 1
    prioritized: bool = False
    priority_alpha: Share = 0.6
    priority_beta: Share = 0.4


@dataclass
class ConvLayer:
    """A convolution and its activation, or a pooling layer."""

    kind: Literal["conv", "max_pool", "avg_pool"] = "conv"
    channels: Count | None = None
    kernel: Count = 3
    stride: Count | None = None
    padding: Whole = 0


@dataclass
class NetworkConfig:
    kind: Literal["auto", "mlp", "cnn", "linear"] = "auto"
    hidden: list[Count] = field(default_factory=lambda: [64, 64])
    activation: Literal["relu", "tanh"] = "relu"
    dueling: bool = False
    conv: list[ConvLayer] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


@dataclass
class ScheduleConfig:
    total_steps: Count = 100_000
    max_episodes: Count | None = None
    warmup_steps: Whole | None = None
    warmup_share: Share = 0.02
    train_every: Count = 2
    gradient_steps: Count = 1
    target_sync_every: Count = 250
    epsilon_decay: Literal["linear", "exponential", "constant"] = "linear"
    epsilon_start: Share = 1.0
    epsilon_end: Share = 0.05
    epsilon_decay_steps: Whole | None = None
    epsilon_decay_share: Share = 0.3
    lr_end_factor: Positive = 0.02
    lr_decay_steps: Whole | None = None
    eval_every: Whole | None = None
    eval_episodes: Count | None = None
    eval_share: Share = 0.1
    eval_max_steps: Count | None = None
    log_every: Count = 1000
    checkpoint_seconds: Positive | None = None


@dataclass
class Config:
    seed: Whole = 0
    device: str = "auto"
    threads: Count = 1
    env: EnvConfig = field(default_factory=EnvConfig)
    agent: AgentConfig = field(default_factory=AgentConfig)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    schedule: ScheduleConfig = field(default_factory=ScheduleConfig)


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings as (dotted key, value) pairs, the way the command line writes them."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


# These say how a run is carried out. Changing them does not make it another experiment.
MACHINE_KEYS = ("device", "threads", "schedule.checkpoint_seconds")


def differences(old: Config, new: Config) -> list[str]:
    before, after = dict(flatten(asdict(old))), dict(flatten(asdict(new)))
    return [
        f"{key} is {before.get(key)}, not {after.get(key)}"
        for key in before | after
        if key not in MACHINE_KEYS and before.get(key) != after.get(key)
    ]
