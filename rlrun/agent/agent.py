"""The DQN agent: acts epsilon-greedily, and learns from replayed transitions."""

import math
import random
from typing import Any

import numpy as np

from rlrun.agent.approximator import Approximator
from rlrun.agent.replay import TRANSITION, Replay
from rlrun.agent.samplers import PrioritizedSampler, UniformSampler
from rlrun.agent.td import td_loss
from rlrun.compiling import bind
from rlrun.config import AgentConfig
from rlrun.errors import StepError


class Agent:
    def __init__(
        self, config: AgentConfig, approximator: Approximator, replay: Replay, seed: int
    ) -> None:
        self.approximator, self.replay = approximator, replay
        sampler = PrioritizedSampler if config.prioritized else UniformSampler
        self._sampler = sampler(replay, config, seed)
        self._random = random.Random(seed)

        architecture, batch = approximator.network.architecture, config.batch_size
        self.actions = architecture.actions
        self._hold_steps = config.exploration_hold
        self._held: list[int | None] = [None] * len(replay.latest)  # Random actions under way.
        self._greedy = np.zeros(len(replay.latest), np.int64)
        self._transitions = np.zeros(batch, TRANSITION)
        self._inputs = np.zeros(
            (2, batch, math.prod(architecture.input_shape)), replay.frames.dtype
        )
        self._errors = np.zeros(batch, np.float32)
        self._gradient = np.zeros((self.actions, batch), np.float32)
        # Double DQN asks for one more set of Q-values, the online network's for the next states,
        # and chooses the next action by those. That is all the difference.
        double = config.algorithm == "ddqn"
        self._predictions = np.zeros((3 if double else 2, self.actions, batch), np.float32)
        q, next_q_target, next_q_chooser = (self._predictions[index] for index in (0, 1, -1))
        huber_delta = config.huber_delta if config.loss == "huber" else math.inf
        self._td_loss = bind(
            td_loss, q, next_q_chooser, next_q_target, self._transitions,
            self._sampler.weights, huber_delta, self._errors, self._gradient,
        )  # fmt: skip

    def act(self, inputs: np.ndarray, epsilon: float) -> list[int]:
        """An action for each environment's row, from one pass of the network."""
        if epsilon < 1:
            self.approximator.greedy(inputs, self._greedy)
        actions = self._greedy.tolist()
        chance = self._random.random
        for row, held in enumerate(self._held):
            if held is None or chance() * self._hold_steps < 1:
                held = self._random.randrange(self.actions) if chance() < epsilon else None
                self._held[row] = held
            if held is not None:
                actions[row] = held
        return actions

    def learn(self, lr: float, progress: float) -> tuple[float, float]:
        """Make one gradient step. Give the batch's loss and mean Q-value."""
        sampler = self._sampler
        sampler.draw(progress)
        self.replay.gather(sampler.indices, self._transitions, self._inputs)
        self.approximator.predict(self._inputs, self._predictions)
        loss, q_mean = self._td_loss()
        if not math.isfinite(loss):
            raise StepError(f"the loss is {loss}. Try a lower agent.lr, or smaller rewards")
        self.approximator.descend(self._gradient, lr)
        sampler.update(self._errors)
        return loss, q_mean

    def checked(self, action: int) -> int:
        """An action read from a file, which must be checked before it reaches a kernel."""
        return range(self.actions).index(action)

    def state(self) -> dict[str, Any]:
        return {
            "approximator": self.approximator.state(),
            "replay": self.replay.state(),
            "sampler": self._sampler.state(),
            "held": self._held,
            "random": self._random.getstate(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.approximator.restore(state["approximator"])
        self.replay.restore(state["replay"])
        self._sampler.restore(state["sampler"])
        self._held = [None if held is None else self.checked(held) for held in state["held"]]
        self._random.setstate(state["random"])
        if not self.replay.in_bounds(self.actions):
            raise ValueError("The replay points outside itself.")
