"""Every setting, with its general default and the values that it allows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal


@dataclass(frozen=True)
class Rule:
    wanted: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Rule("a whole number, 1 or more", lambda n: 1 <= n < 2**63)]
Whole = Annotated[int, Rule("a whole number, 0 or more", lambda n: 0 <= n < 2**63)]
Positive = Annotated[float, Rule("a number above 0", lambda x: x > 0)]
Share = Annotated[float, Rule("a number from 0 to 1", lambda x: 0 <= x <= 1)]
Rate = Annotated[float, Rule("a number above 0, up to 1", lambda x: 0 < x <= 1)]
Minutes = Annotated[float, Rule("a number above 0, up to a million", lambda x: 0 < x <= 1e6)]
Fraction = Annotated[float, Rule("a number from 0, below 1", lambda x: 0 <= x < 1)]


def _up_to(most: int) -> Rule:
    return Rule(f"a whole number from 1 to {most:,}", lambda n: 1 <= n <= most)


Few = Annotated[int, _up_to(1000)]
Many = Annotated[int, _up_to(1_000_000)]


@dataclass
class Wrapper:
    id: str = ""
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass
class EnvConfig:
    name: str = "gym"
    id: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    eval_kwargs: dict[str, Any] = field(default_factory=dict)
    opponent: str | None = None
    wrappers: list[Wrapper] = field(default_factory=list)
    log_info: list[str] = field(default_factory=list)
    action_mask: Literal["auto", "none"] = "auto"
    max_episode_steps: Many | None = None
    num_envs: Few = 1
    processes: Literal["auto"] | bool = "auto"
    board: Literal["auto"] | bool = "auto"
    scaling: Literal["auto", "none"] = "auto"
    input_scale: list[float] | None = None
    frame_size: Few | None = None
    frame_stack: Few | None = None
    action_repeat: Few = 1
    atari: bool = False
    shaping: Literal["none", "clip", "cartpole", "mountaincar", "mountaincar_potential"] = "none"
    solved_return: Literal["reference"] | float | None = None


@dataclass
class AgentConfig:
    algorithm: str = "ddqn"
    head: Literal["scalar", "categorical", "quantile"] = "scalar"
    atoms: Annotated[int, Rule("a whole number from 2 to 1,000", lambda n: 2 <= n <= 1000)] = 32
    memory: bool = False
    guide: str | None = None
    gamma: Share = 0.99
    lr: Positive = 2e-3
    batch_size: Count = 64
    replay_capacity: Count = 200_000
    n_step: Count = 3
    cut_returns: bool = True
    loss: str = "mse"
    huber_delta: Literal["auto"] | Positive = "auto"
    advantage_learning: Fraction = 0.8
    normalize_inputs: bool = True
    normalize_values: bool = True
    input_limit: Positive | None = None
    stay_persistence: Fraction = 0.9
    target_tau: Literal["auto"] | Rate | None = "auto"
    max_grad_norm: Positive | None = None
    adam_eps: Positive = 1e-8
    exploration_hold: Literal["zeta"] | Count = "zeta"
    novelty_share: Share = 0.5
    novelty_from: Whole = 8000
    rewards_to_trust: Whole = 50
    cautious_share: Share = 0.75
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
    bias: bool = True


@dataclass
class NetworkConfig:
    kind: Literal["auto", "mlp", "cnn", "linear"] = "auto"
    hidden: list[Count] = field(default_factory=lambda: [64, 64])
    activation: Literal["relu", "tanh"] = "relu"
    dueling: bool = True
    layer_norm: bool = True
    conv: Literal["lean", "wide"] | list[ConvLayer] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    module: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass
class ScheduleConfig:
    total_steps: Count = 300_000
    minutes: Minutes | None = None
    max_episodes: Count | None = None
    stop_when_solved: bool = False
    warmup_steps: Whole | None = None
    warmup_share: Share = 0.02
    train_every: Literal["auto"] | Count | None = "auto"
    gradient_steps: Count | None = None
    fewest_updates: Whole = 30_000
    target_sync_every: Count | None = None
    epsilon_decay: Literal["linear", "exponential", "constant"] = "linear"
    epsilon_start: Share = 1.0
    epsilon_end: Share = 0.05
    epsilon_decay_steps: Whole | None = None
    epsilon_decay_share: Share = 0.5
    lr_end_factor: Positive = 0.02
    lr_decay_steps: Whole | None = None
    eval_every: Whole | None = None
    eval_episodes: Many | None = None
    final_eval_episodes: Many | None = None
    eval_epsilon: Share = 0.0
    eval_share: Share = 0.1
    eval_max_steps: Many | None = None
    log_every: Count = 1000
    checkpoint_seconds: Positive | None = None


@dataclass
class Config:
    name: str | None = None
    seed: Whole = 0
    device: str = "auto"
    threads: Few = 1
    tensorboard: bool = False
    init_from: str | None = None
    env: EnvConfig = field(default_factory=EnvConfig)
    agent: AgentConfig = field(default_factory=AgentConfig)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    schedule: ScheduleConfig = field(default_factory=ScheduleConfig)
    # Filled in as a run starts: fingerprints of the user's own environment, wrappers and network.
    code: dict[str, Any] = field(default_factory=dict)
    # And the keys that were left for rlrun to work out, each with the null or auto that it had.
    derived: dict[str, Any] = field(default_factory=dict)


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings as (dotted key, value) pairs, the way the command line writes them."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def set_value(values: dict[str, Any], key: str, value: Any) -> None:
    *sections, name = key.split(".")
    for section in sections:
        values = values.setdefault(section, {})
    values[name] = value


# These say how a run is carried out. Changing them does not make it another experiment.
INCIDENTAL_KEYS = (
    *("name", "device", "threads", "tensorboard", "env.processes"),
    *("schedule.log_every", "schedule.checkpoint_seconds"),
)
# And these say only how its other values came about.
BOOKKEEPING = ("schedule.minutes", "derived.")
# Left null, each of these becomes that share of the run.
SHARES = {
    "warmup_steps": "warmup_share",
    "epsilon_decay_steps": "epsilon_decay_share",
    "lr_decay_steps": None,
}
HORIZON, LONGEST_HORIZON = 10_000, 200_000


def horizon(max_episode_steps: int | None, eval_max_steps: int | None) -> int:
    """Where evaluation episodes are cut, in the environment's own steps."""
    cap = eval_max_steps or (LONGEST_HORIZON if max_episode_steps else HORIZON)
    return min(cap, max_episode_steps or cap)


def experiment(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that define an experiment."""
    return {
        key: value
        for key, value in flatten(config)
        if key not in INCIDENTAL_KEYS and not key.startswith(BOOKKEEPING)
    }


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    before, after = experiment(old), experiment(new)
    return [key for key in before | after if before.get(key) != after.get(key)]
