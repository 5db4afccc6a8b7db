"""The DQN agent: acts epsilon-greedily, and learns from replayed transitions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from rlrun.agent import normalization, td
from rlrun.agent.exploration import Explorer
from rlrun.agent.replay import Replay
from rlrun.agent.rules import LOSSES, PASSES, TARGET_RULES
from rlrun.agent.samplers import PrioritizedSampler, UniformSampler
from rlrun.agent.stalls import StallGuard
from rlrun.agent.stays import Stays
from rlrun.agent.values import Actor, make_actor
from rlrun.compiling import bind, compile_failure
from rlrun.config import AgentConfig
from rlrun.errors import StepError, UserError
from rlrun.networks.approximator import Approximator, Passes, empty_passes
from rlrun.networks.architecture import Architecture

RESCALE_VALUES_EVERY = 100  # Updates.
CAUTION_FROM = 500  # Updates. Before that, the gaps between values mean nothing.

Learnt = tuple[float, float]  # A batch's loss, and its mean Q-value.


def passes_needed(config: AgentConfig) -> list[int]:
    needs = {"online", *TARGET_RULES[config.algorithm][1]}
    needs |= {"target"} if config.advantage_learning else set()
    needs |= {"next_target"} if config.head != "scalar" else set()
    return [index for index, name in enumerate(PASSES) if name in needs]


def _compile_td(
    config: AgentConfig, architecture: Architecture, batch: td.Batch, settings: td.Settings
) -> Callable[[], Learnt]:
    rule, loss = TARGET_RULES[config.algorithm][0], LOSSES[config.loss]
    try:
        return bind(td.td_kernel(rule, loss, config.head, architecture.atoms), batch, settings)
    except NumbaError as error:
        raise UserError(
            f"Numba cannot compile agent.algorithm={config.algorithm} with agent.loss="
            f"{config.loss}: {compile_failure(error)} They may use arithmetic, loops, most of "
            "NumPy, and functions of your own under @rlrun.agent.rules.kernel."
        ) from None


class Agent:
    """It reads each environment's state from the row that `replay.inputs` has for it."""

    def __init__(
        self,
        config: AgentConfig,
        architecture: Architecture,
        make_approximator: Callable[[Passes], Approximator],
        replay: Replay,
        seed: int,
        observed: np.ndarray | None = None,
    ) -> None:
        """Novelty is that of the `observed` columns. With its memory, every state would be new."""
        self.config, self.replay = config, replay
        self.actions = actions = architecture.actions
        wanted = passes_needed(config)
        passes = empty_passes(wanted, config.batch_size, replay.inputs, architecture.outputs)
        batch = td.empty_batch(passes, replay.masks, actions, architecture.atoms)
        self.approximator = make_approximator(passes)
        sampler = PrioritizedSampler if config.prioritized else UniformSampler
        self._sampler = sampler(replay, batch, config, seed)
        rows = replay.inputs, replay.masks
        observed = replay.inputs if observed is None else observed
        self._observed = observed.shape[1]
        self._explorer = Explorer(config, actions, observed, replay.masks, seed)
        self._novelty = self._explorer.novelty
        can_stay = config.stay_persistence and not config.memory  # Which changes at every step.
        self._stays = stays = Stays(config, actions, *rows) if can_stay else None
        self.stay_values = stays.values if stays else np.full(actions, np.inf)
        self._guards = [StallGuard(row, self.stay_values) for row in replay.inputs if stays]
        arrays = batch.transitions, passes.inputs, batch.masks
        self._gather = replay.gatherer(self._sampler.indices, *arrays)

        self._fits_huber = config.loss != "mse" and config.huber_delta == "auto"
        self._td = td.Settings(
            value_scaling=np.array(self.approximator.online.value_scaling.tolist()),
            moments=np.zeros(td.MOMENTS),
            huber_delta=0.0 if config.huber_delta == "auto" else float(config.huber_delta),
            advantage_learning=float(config.advantage_learning),
        )
        self._actor = self.actor(*rows)
        self._compute_errors = _compile_td(config, architecture, batch, self._td)
        self._next_input_scaling = 0  # In frames seen.
        self.rewards_seen = 0
        self.pretrained = False

    @property
    def can_learn(self) -> bool:
        """Values have no scale until there has been a reward."""
        return bool(self.rewards_seen or not self.config.normalize_values) and len(self.replay) > 0

    def actor(self, inputs: np.ndarray, masks: np.ndarray) -> Actor:
        """For the online network, as it learns."""
        architecture, scaling = self.approximator.online.architecture, self._td.value_scaling
        return make_actor(architecture, self.approximator.forward(inputs), masks, scaling)

    def act(self, epsilon: float, step: int) -> tuple[list[int], list[int]]:
        """Each environment's action, and its greedy one, from one pass of the network."""
        if self.config.normalize_values and not (self.rewards_seen or self.pretrained):
            epsilon = 1  # There is nothing yet to be greedy about.
        is_sure = self.pretrained or self.rewards_seen >= self.config.rewards_to_trust
        if not is_sure:
            epsilon = max(epsilon, 1 - self.rewards_seen / self.config.rewards_to_trust)
        if epsilon < 1 or self.config.cut_returns or self.config.cautious_share:
            self._actor.run()
        greedy = self._actor.greedy.tolist()
        for env, guard in enumerate(self._guards):
            if self._explorer.cautious[env]:  # The other episodes find out if patience pays.
                greedy[env] = guard.choose(greedy[env], self._actor.q[env])
        q = self._actor.q if is_sure and self.approximator.updates >= CAUTION_FROM else None
        return self._explorer.choose(greedy, q, epsilon, step), greedy

    def begin(self, env: int) -> None:
        """An episode starts."""
        self.replay.begin(env)
        self._explorer.begin(env)
        if self._stays:
            self._stays.arrive(env)
            self._guards[env].reset()

    def observe(
        self,
        env: int,
        action: int,
        reward: float,
        terminated: bool,
        over: bool,
        explored: bool,
        passed: bool = False,
    ) -> None:
        """`passed` says that the other player is now to move."""
        stayed, weight = False, 1.0
        if self._stays:
            stayed, weight = self._stays.visit(env, action, reward, terminated or passed)
        cut = explored and self.config.cut_returns
        self.replay.add(env, action, reward, terminated, over, cut, stayed, weight, passed)
        if self._novelty:
            self._novelty.visit(env, action, terminated)
        if reward:
            self.rewards_seen += 1
        self._explorer.observe(env, reward, terminated, stayed)

    def learn(self, lr: float, progress: float) -> Learnt | None:
        """Make one gradient step."""
        self._draw_batch(progress)
        return self._fit_batch(lr)

    def wait(self) -> None:
        """Until `learn` has finished with the networks."""

    def _draw_batch(self, progress: float) -> None:
        if self.approximator.updates % RESCALE_VALUES_EVERY == 0:
            self._rescale()
        self._sampler.draw(progress)
        self._gather()

    def _fit_batch(self, lr: float) -> Learnt:
        self.approximator.predict()
        loss, q_mean = self._compute_errors()
        if not math.isfinite(loss):
            raise StepError(f"the loss is {loss}. Try a lower agent.lr, or smaller rewards")
        self.approximator.update(lr)
        self._sampler.update()
        return loss, q_mean

    def _rescale(self) -> None:
        networks = self.approximator.networks
        trained = self.pretrained or self.approximator.updates > 0
        is_due = self.replay.frames_seen >= self._next_input_scaling
        if is_due and (self.config.normalize_inputs or self._fits_huber):
            inputs = self.replay.spread_of_inputs()
            self._td.moments[td.FLAGS] = normalization.are_flags(inputs).all()
            if self.config.normalize_inputs:
                normalization.rescale_inputs(networks, inputs, trained, self._observed)
            self._next_input_scaling = 2 * self.replay.frames_seen
        if self.config.normalize_values:
            if self._td.moments[td.UPDATES]:
                normalization.rescale_values(networks, td.targets_of(self._td.moments))
            elif not trained:
                normalization.start_values(networks, self.replay.rewards(), self.config.gamma)
            self._td.value_scaling[:] = networks[0].value_scaling.tolist()

    def checked(self, action: int) -> int:
        """An action read from a file, which must be checked before it reaches a kernel."""
        return range(self.actions).index(action)

    def state(self) -> dict[str, Any]:
        return {
            "approximator": self.approximator.state(),
            "replay": self.replay.state(),
            "sampler": self._sampler.state(),
            "explorer": self._explorer.state(),
            "stays": self._stays and self._stays.state(),
            "guards": [guard.state() for guard in self._guards],
            "moments": self._td.moments,
            "next_input_scaling": self._next_input_scaling,
            "rewards_seen": self.rewards_seen,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.approximator.restore(state["approximator"])
        self.replay.restore(state["replay"])
        self._sampler.restore(state["sampler"])
        self._explorer.restore(state["explorer"])
        if self._stays:
            self._stays.restore(state["stays"])
            for guard, saved in zip(self._guards, state["guards"], strict=True):
                guard.restore(saved)
        self._td.moments[:] = state["moments"]
        self._td.value_scaling[:] = self.approximator.online.value_scaling.tolist()
        self._next_input_scaling = state["next_input_scaling"]
        self.rewards_seen = state["rewards_seen"]
        if not self.replay.in_bounds(self.actions):
            raise ValueError("The replay points outside itself.")
