"""The training loop."""

from time import monotonic
from typing import Any

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import empty_inputs
from rlrun.agent.agent import Agent
from rlrun.agent.devices import make_approximator
from rlrun.agent.network import QNetwork
from rlrun.agent.replay import Replay
from rlrun.agent.schedules import Schedules
from rlrun.training.metrics import Metrics
from rlrun.training.seeds import derive_seed
from rlrun.training.spec import RunSpec


class TrainingLoop:
    def __init__(self, spec: RunSpec) -> None:
        config, encoder = spec.config, spec.encoder
        self.config, self.schedules = config, Schedules(config)
        self.inputs = empty_inputs(encoder, config.env.num_envs)
        self.envs = [EnvAdapter(config.env, encoder, row) for row in self.inputs]
        network = QNetwork(spec.architecture, derive_seed(config.seed, "network"))
        frame = self.envs[0].frames.newest
        replay = Replay(
            config.agent, frame.size, encoder.frame_dtype, encoder.stack, len(self.envs)
        )
        approximator = make_approximator(network, config)
        self.agent = Agent(config.agent, approximator, replay, derive_seed(config.seed, "agent"))
        self.metrics = Metrics()
        self.step = 0
        self.actions: list[int] = []

    @property
    def finished(self) -> bool:
        schedule, episodes = self.config.schedule, self.metrics.episodes
        return self.step >= schedule.total_steps or episodes >= (
            schedule.max_episodes or episodes + 1
        )

    def train(self, until_step: int, until_time: float) -> None:
        """Environments take turns, one step each, so every schedule fires on its exact step."""
        agent, replay, metrics = self.agent, self.agent.replay, self.metrics
        schedule, schedules = self.config.schedule, self.schedules
        warmup_steps = schedule.warmup_steps or 0

        while self.step < until_step and monotonic() < until_time:
            turn = self.step % len(self.envs)
            if turn == 0:
                self.actions = agent.act(self.inputs, schedules.epsilon(self.step))
            self.step = step = self.step + 1
            env, action = self.envs[turn], self.actions[turn]
            reward, terminated, truncated = env.step(action)
            replay.add(turn, action, reward, env.frames.newest, terminated, truncated)

            if terminated or truncated:
                metrics.episode(step, env)
                self.begin_episode(turn)
                if metrics.episodes == schedule.max_episodes:
                    until_step = step
            if step % schedule.train_every == 0 and step >= warmup_steps and len(replay):
                progress = schedules.progress(step)
                for _ in range(schedule.gradient_steps):
                    metrics.update(*agent.learn(schedules.lr(progress), progress))
            if step % schedule.target_sync_every == 0:
                agent.approximator.sync_target()
            if step % schedule.log_every == 0 or (step == until_step and self.finished):
                metrics.interval(
                    step, schedules.epsilon(step), schedules.lr(schedules.progress(step))
                )

    def begin_episode(self, turn: int, seed: int | None = None) -> None:
        self.envs[turn].reset(seed)
        self.agent.replay.begin(turn, self.envs[turn].frames.newest)

    def start(self) -> None:
        for turn in range(len(self.envs)):
            self.begin_episode(turn, derive_seed(self.config.seed, "training", turn))
        self.metrics = Metrics()  # The clock starts now that everything is loaded.

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "actions": self.actions,
            "agent": self.agent.state(),
            "envs": [env.state() for env in self.envs],
            "metrics": self.metrics.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        self.actions = [self.agent.checked(action) for action in state["actions"]]
        self.agent.restore(state["agent"])
        self.metrics.restore(state["metrics"])

    def restore_episodes(self, state: dict[str, Any]) -> bool:
        """Says whether every episode in progress came back. One that did not is begun anew."""
        lost = [turn for turn, env in enumerate(self.envs) if not env.restore(state["envs"][turn])]
        for turn in lost:
            self.begin_episode(turn, derive_seed(self.config.seed, "training", self.step + turn))
        return not lost
