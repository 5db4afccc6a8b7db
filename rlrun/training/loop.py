"""The training loop."""

import math
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

from rlrun.agent.agent import Agent
from rlrun.agent.background import BackgroundAgent
from rlrun.agent.replay import Replay
from rlrun.agent.schedules import Schedules
from rlrun.driver.driver import Driver
from rlrun.driver.history import History
from rlrun.networks.devices import Backend
from rlrun.networks.network import QNetwork
from rlrun.policies.players import Rule
from rlrun.process import StopRequest
from rlrun.randomness import derive_seed
from rlrun.runs.folder import StoppedBy
from rlrun.training import budget
from rlrun.training.guide import Guide
from rlrun.training.metrics import Metrics
from rlrun.training.spec import RunSpec


class TrainingLoop:
    def __init__(self, spec: RunSpec, network: QNetwork, stop: StopRequest | None = None) -> None:
        config, interface = spec.config, spec.interface
        self.config, self.schedules = config, Schedules(config)
        rows = interface.empty_rows(config.env.num_envs)
        self.backend = backend = Backend(network, config)
        self.threads = config.threads - backend.in_background  # Those that libraries may use.
        self.agent = (BackgroundAgent if backend.in_background else Agent)(
            config.agent,
            network.architecture,
            backend.approximator,
            Replay(config.agent, *rows, interface.encoder.stack),
            derive_seed(config.seed, "agent"),
            interface.observed(rows[0]),
        )
        self.agent.pretrained = config.init_from is not None
        self.guide = None
        if function := spec.guide():
            rule, seed = Rule(function, interface.actions), derive_seed(config.seed, "guide")
            self.guide = Guide(rule, config.env.num_envs, config.schedule.total_steps, seed)
        self.metrics = Metrics()
        self.step = 0
        self.actions: list[int] = []
        self.greedy: list[int] = []
        # With what its wrappers have learnt by now.
        self.blueprint = replace(spec.blueprint, learns_on_gpu=backend.device.type != "cpu")
        self.history = History(partial(Driver, self.blueprint, rows, stop or StopRequest()))

    @property
    def copies(self) -> list[Any]:
        return self.history.driver.copies

    @property
    def spent_on(self) -> StoppedBy | None:
        return budget.spent_on(self.config.schedule, self.step, self.metrics.episodes)

    def train(self, until_step: int, until_time: float) -> None:
        try:
            self._train(until_step, until_time)
        finally:
            self.agent.wait()
        self._note_what_wrappers_learnt()

    def _train(self, until_step: int, until_time: float) -> None:
        """Copies take turns, one step each, so every schedule fires on its exact step."""
        agent, metrics, copies = self.agent, self.metrics, self.copies
        schedule, schedules, history = self.config.schedule, self.schedules, self.history
        warmup_steps, sync_every = schedule.warmup_steps or 0, schedule.target_sync_every
        train_every, updates = int(schedule.train_every or 1), range(schedule.gradient_steps or 1)
        works_ahead, begun = history.driver.works_ahead, 0  # Steps that copies have started on.

        while self.step < until_step and (self.step < begun or monotonic() < until_time):
            turn = self.step % len(copies)
            if turn == 0:
                self._choose_actions()
            if works_ahead and self.step >= begun:
                begun = self._begin_steps(turn, until_step)
            self.step = step = self.step + 1
            copy, action = copies[turn], self.actions[turn]
            reward, terminated, over = copy.step(action)
            history.actions[turn].append(action)
            explored = action != self.greedy[turn]
            agent.observe(turn, action, reward, terminated, over, explored, copy.passed)

            if over:
                self._end_episode(turn)
                if metrics.episodes == schedule.max_episodes:
                    until_step = step
            if step % train_every == 0 and step >= warmup_steps and agent.can_learn:
                progress = schedules.progress(step)
                for _ in updates:
                    if learnt := agent.learn(schedules.lr(progress), progress):
                        metrics.update(*learnt)
            if sync_every and step % sync_every == 0:
                agent.wait()
                agent.approximator.sync_target()
            if step % schedule.log_every == 0 or (step == until_step and self.spent_on):
                metrics.interval(
                    step, schedules.epsilon(step), schedules.lr(schedules.progress(step))
                )

    def _choose_actions(self) -> None:
        self.actions, self.greedy = self.agent.act(self.schedules.epsilon(self.step), self.step)
        if self.guide:
            self.guide.overrule(self.copies, self.actions, self.greedy)

    def _begin_steps(self, turn: int, until_step: int) -> int:
        """Only those that are sure to be wanted, so that no copy is ever ahead of a save."""
        episodes_left = (self.config.schedule.max_episodes or math.inf) - self.metrics.episodes
        count = int(min(len(self.copies) - turn, until_step - self.step, episodes_left))
        self.history.driver.prepare(enumerate(self.actions[turn:][:count], turn), restart=True)
        return self.step + count

    def _end_episode(self, turn: int) -> None:
        copy, guide = self.copies[turn], self.guide
        self.metrics.episode(self.step, copy, guided=bool(guide and guide.guided[turn]))
        if guide:
            guide.end(turn, copy.episode_return)
        self.history.restart(turn)
        self._begin_episode(turn)

    def _begin_episode(self, turn: int) -> None:
        self.agent.begin(turn)
        if self.guide:
            self.guide.begin(turn, self.step)

    def _note_what_wrappers_learnt(self) -> None:
        if learnt := self.copies[0].learnt():
            interface = replace(self.blueprint.interface, learnt=learnt)
            self.blueprint = replace(self.blueprint, interface=interface)

    def start(self) -> None:
        self.history.start()
        for turn in range(len(self.copies)):
            self._begin_episode(turn)
        self.metrics = Metrics()  # The clock starts now that everything is loaded.

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "actions": self.actions,
            "greedy": self.greedy,
            "agent": self.agent.state(),
            "guide": self.guide and self.guide.state(),
            "metrics": self.metrics.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self.greedy = state["step"], state["greedy"]
        self.actions = [self.agent.checked(action) for action in state["actions"]]
        self.agent.restore(state["agent"])
        if self.guide:
            self.guide.restore(state["guide"])
        self.metrics.restore(state["metrics"])

    def restore_copies(self, state: dict[str, Any]) -> str | None:
        """Gives a warning if that could not be exact."""
        lost, warning = self.history.restore(state, self.step)
        for turn in lost:
            self.history.restart(turn, derive_seed(self.config.seed, "training", self.step + turn))
            self._begin_episode(turn)
        if lost:  # The states that they were chosen in are gone.
            self._choose_actions()
        self._note_what_wrappers_learnt()
        return warning
