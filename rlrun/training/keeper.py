"""Which policies a run keeps, as last.pt and best.pt."""

import math
from collections.abc import Callable
from typing import Any

from rlrun.policies.evaluation import Evaluation
from rlrun.policies.policy import Policy, describe_policy
from rlrun.runs.checkpoints import save_checkpoint
from rlrun.runs.folder import RunFolder
from rlrun.training.evaluator import Evaluator
from rlrun.training.loop import TrainingLoop

Described = dict[str, Any]


class Keeper:
    def __init__(
        self,
        folder: RunFolder,
        loop: TrainingLoop,
        evaluator: Evaluator,
        module: Callable[..., Any] | None,
    ) -> None:
        self._folder, self._loop, self._evaluator, self._module = folder, loop, evaluator, module
        self.leader: Described | None = None  # The best policy so far, by its evaluation.
        self._unwritten: dict[str, Described] = {}

    def keep_latest(self) -> Described:
        loop, agent = self._loop, self._loop.agent
        network, interface = agent.approximator.online, loop.blueprint.interface
        policy = describe_policy(network, interface, agent.stay_values) | {"step": loop.step}
        self._unwritten["last"] = policy
        return policy

    def consider(self, played: Evaluation) -> None:
        """The latest policy, which has just been evaluated."""
        policy, leader = self.keep_latest(), self.leader
        leads = played.score >= (leader["score"] if leader else -math.inf)
        if leader and self._loop.blueprint.interface.players == 2:
            leads = self._evaluator.holds_its_own(Policy(leader, self._module), played)
        if leads:
            self.lead_with(policy | {"score": played.score})

    def lead_with(self, policy: Described | None) -> None:
        if policy:
            self.leader = self._unwritten["best"] = policy

    def settle(self, played: Evaluation) -> None:
        """A few episodes can flatter a policy, so an earlier one has to prove itself."""
        best, leader = self.keep_latest() | {"score": played.score}, self.leader
        is_earlier = leader and leader["step"] != self._loop.step
        if leader and is_earlier and self._evaluator.contest(Policy(leader, self._module), played):
            best = leader
        self._unwritten["best"] = best

    def write(self) -> None:
        """By the clock, as a quick run would otherwise spend a fifth of its time on the disk."""
        while self._unwritten:
            name, policy = self._unwritten.popitem()
            save_checkpoint(self._folder.checkpoint(name), policy)
