"""The training loop."""

from array import array
from functools import partial
from time import monotonic
from typing import Any

from rlrun.adapters.adapter import EnvAdapter
from rlrun.agent.agent import Agent
from rlrun.agent.background import BackgroundAgent
from rlrun.agent.replay import Replay
from rlrun.agent.schedules import Schedules
from rlrun.networks.devices import learns_in_background, make_approximator
from rlrun.networks.network import QNetwork
from rlrun.policies.evaluation import open_env
from rlrun.randomness import derive_seed, seed_globals
from rlrun.training.metrics import Metrics
from rlrun.training.spec import RunSpec


class TrainingLoop:
    def __init__(self, spec: RunSpec, network: QNetwork) -> None:
        config, interface = spec.config, spec.interface
        self.spec, self.config, self.schedules = spec, config, Schedules(config)
        rows = interface.empty_rows(config.env.num_envs)
        in_background = learns_in_background(network, config)
        self.threads = config.threads - in_background  # Those that libraries may use.
        self.agent = (BackgroundAgent if in_background else Agent)(
            config.agent,
            network.architecture,
            partial(make_approximator, network, config),
            Replay(config.agent, *rows, interface.encoder.stack),
            derive_seed(config.seed, "agent"),
        )
        self.agent.pretrained = config.init_from is not None
        is_bare_atari = config.env.atari and not config.env.wrappers
        has_cores = config.threads > 1 or not network.value_scaling.is_cpu
        self._in_parallel = is_bare_atari and config.env.num_envs > 1 and has_cores
        self.envs: list[EnvAdapter] = []
        # Simulators cannot be saved, so resuming plays their actions again. For each environment:
        # every action so far, and the latest reset that can be repeated, as its seed or its
        # generator's state and the count of actions before it.
        self.histories = [array("i") for _ in range(config.env.num_envs)]
        self.origins: list[tuple[Any, int]] = [(None, 0)] * config.env.num_envs
        self.metrics = Metrics()
        self.step = 0
        self.actions: list[int] = []
        self.greedy: list[int] = []

    @property
    def finished(self) -> bool:
        schedule, episodes = self.config.schedule, self.metrics.episodes
        return self.step >= schedule.total_steps or episodes >= (
            schedule.max_episodes or episodes + 1
        )

    def train(self, until_step: int, until_time: float) -> None:
        try:
            self._train(until_step, until_time)
        finally:
            self.agent.wait()

    def _train(self, until_step: int, until_time: float) -> None:
        """Environments take turns, one step each, so every schedule fires on its exact step."""
        agent, metrics = self.agent, self.metrics
        schedule, schedules = self.config.schedule, self.schedules
        warmup_steps, sync_every = schedule.warmup_steps or 0, schedule.target_sync_every
        train_every = schedule.train_every or 1

        while self.step < until_step and monotonic() < until_time:
            turn = self.step % len(self.envs)
            if turn == 0:
                self.actions, self.greedy = agent.act(schedules.epsilon(self.step), self.step)
                if self._in_parallel:
                    for env, action in zip(self.envs, self.actions, strict=True):
                        env.unwrapped.prepare(action)
            self.step = step = self.step + 1
            env, action = self.envs[turn], self.actions[turn]
            reward, terminated, over = env.step(action)
            self.histories[turn].append(action)
            agent.observe(turn, action, reward, terminated, over, action != self.greedy[turn])

            if over:
                metrics.episode(step, env)
                self.begin_episode(turn)
                if metrics.episodes == schedule.max_episodes:
                    until_step = step
            if step % train_every == 0 and step >= warmup_steps and agent.can_learn:
                progress = schedules.progress(step)
                for _ in range(schedule.gradient_steps):
                    if learnt := agent.learn(schedules.lr(progress), progress):
                        metrics.update(*learnt)
            if sync_every and step % sync_every == 0:
                agent.wait()
                agent.approximator.sync_target()
            if step % schedule.log_every == 0 or (step == until_step and self.finished):
                metrics.interval(
                    step, schedules.epsilon(step), schedules.lr(schedules.progress(step))
                )

    def begin_episode(self, turn: int, seed: int | None = None) -> None:
        env = self.envs[turn]
        if seed is not None:
            self.origins[turn] = seed, len(self.histories[turn])
        elif getattr(env.unwrapped, "starts_afresh", True):
            generator = getattr(env.unwrapped.np_random, "bit_generator", None)
            self.origins[turn] = generator and generator.state, len(self.histories[turn])
        env.reset(seed)
        self.agent.begin(turn)

    def redraw_actions(self) -> None:
        """For when the states that they were chosen in are gone."""
        self.actions, self.greedy = self.agent.act(self.schedules.epsilon(self.step), self.step)

    def open_envs(self) -> list[int]:
        """Fresh ones, in place of any that are open. Gives each one's first seed."""
        self.close_envs()
        spec, replay = self.spec, self.agent.replay
        for turn in range(self.config.env.num_envs):
            rows = replay.inputs[turn : turn + 1], replay.masks[turn : turn + 1]
            self.envs.append(open_env(self.config, spec.interface, spec.factories.env, rows))
        seed_globals(derive_seed(self.config.seed, "globals", 1))
        return [derive_seed(self.config.seed, "training", turn) for turn in range(len(self.envs))]

    def close_envs(self) -> None:
        while self.envs:
            self.envs.pop().close()

    def start(self) -> None:
        for turn, seed in enumerate(self.open_envs()):
            self.begin_episode(turn, seed)
        self.metrics = Metrics()  # The clock starts now that everything is loaded.

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "actions": self.actions,
            "greedy": self.greedy,
            "agent": self.agent.state(),
            "metrics": self.metrics.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self.greedy = state["step"], state["greedy"]
        self.actions = [self.agent.checked(action) for action in state["actions"]]
        self.agent.restore(state["agent"])
        self.metrics.restore(state["metrics"])
