"""A trained agent, apart from its training: what last.pt and best.pt hold."""

import copy
import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch

from rlrun.adapters import learning_wrappers, masks
from rlrun.adapters.fingerprints import digest
from rlrun.adapters.interface import Frames, Interface
from rlrun.agent.stalls import StallGuard
from rlrun.agent.values import Actor, make_actor
from rlrun.errors import StepError, UserError
from rlrun.networks.architecture import Architecture
from rlrun.networks.devices import make_forward
from rlrun.networks.network import ModuleFactory, QNetwork
from rlrun.runs.checkpoints import load_checkpoint, reading
from rlrun.runs.folder import RunFolder


def describe_policy(
    network: QNetwork, interface: Interface, stay_values: np.ndarray
) -> dict[str, Any]:
    """A checkpoint's contents, as they are now."""
    weights = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise StepError("the network's weights are not finite. Try a lower agent.lr")
    return {
        "weights": weights,
        "architecture": asdict(network.architecture),
        "stay_values": stay_values.copy(),
        **asdict(interface),
    }


def checkpoint_file(path: str | PathLike[str], checkpoint: str = "last") -> Path:
    file = RunFolder(Path(path)).checkpoint(checkpoint) if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise UserError(f"{file} does not exist. Name the folder of a run that has started.")
    return file


def weights_fingerprint(file: Path) -> str:
    return digest(
        weights.tobytes() for weights in load_checkpoint(file).get("weights", {}).values()
    )


class Policy:
    """Takes the environment's raw observations, and gives its actions.

    A policy trained on rendered frames takes `env.render()` as the observation.
    """

    def __init__(self, checkpoint: dict[str, Any], module: ModuleFactory | None = None) -> None:
        self._recipe = checkpoint, module
        self.interface = Interface.restore(checkpoint)
        architecture = Architecture.restore(checkpoint["architecture"])
        if architecture.module and not module:
            raise UserError(
                f"This policy was trained with network.module={architecture.module}. Import that "
                "class, and pass it as load_policy(path, network=Class)."
            )
        self.network = QNetwork(architecture, module=module).eval()
        weights = {name: torch.from_numpy(array) for name, array in checkpoint["weights"].items()}
        try:
            self.network.load_state_dict(weights)
        except RuntimeError as error:
            if not architecture.module:
                raise
            raise UserError(f"The saved weights do not fit this network. {error}") from None
        self._inputs, self._masks = self.interface.empty_rows(1)
        # The kernels trust these sizes, which come from a file.
        sizes = self._inputs.size, self.interface.actions.count
        if sizes != (architecture.input_size(self._inputs.itemsize), architecture.actions):
            raise ValueError("The interface does not fit the network.")
        self._frames = Frames(self.interface, self._inputs[0])
        self._actor = self.actor(self._inputs, self._masks)
        self.stay_values: np.ndarray = checkpoint["stay_values"]
        self._guard = StallGuard(self._inputs[0], self.stay_values)
        self.reset()

    @classmethod
    def load(cls, file: Path, module: ModuleFactory | None = None) -> Policy:
        contents = load_checkpoint(file)
        if "trainer" in contents:
            raise UserError(
                f"{file} holds the state for resuming, not a policy. Name the run's folder, or "
                "last.pt or best.pt beside it."
            )
        with reading(file):
            return cls(contents, module)

    def __reduce__(self) -> tuple:
        """The kernels are tied to arrays that a copy would not share, so a copy is built anew."""
        return Policy, self._recipe, {"_history": self._history, "_action": self._action}

    def actor(self, inputs: np.ndarray, masks: np.ndarray) -> Actor:
        forward = make_forward(copy.deepcopy(self.network), inputs)
        scaling = np.array(self.network.value_scaling.tolist())
        return make_actor(self.network.architecture, forward, masks, scaling)

    def values(self, actor: Actor) -> np.ndarray:
        """The Q-values of an actor's first row, as users see them."""
        q, scale = actor.q[0], self.network.value_scaling[0].item()
        return self.network.architecture.true_values(q, q.max(), scale)

    def restore_wrappers(self, env: gymnasium.Env) -> None:
        """Give an environment's wrappers what they learnt in training, and have them keep to it."""
        learning_wrappers.restore_frozen(env, self.interface.learnt)

    def reset(self) -> None:
        """Forget the episode so far. Call this as each one starts."""
        self._guard.reset()
        self._history: np.ndarray | None = None
        self._action = 0

    def q_values(
        self, observation: Any, mask: Any = None, reward: float | None = None
    ) -> np.ndarray:
        """The values that `act` would choose from. Unlike `act`, this remembers nothing."""
        self._look(observation, mask, reward)
        return self.values(self._actor)

    def act(self, observation: Any, mask: Any = None, reward: float | None = None) -> Any:
        """The greedy action. Call it once a step, as it remembers what it has seen and tried.

        A policy with memory needs the `reward` that its last action earned.
        """
        self._look(observation, mask, reward)
        if self.interface.encoder.stack > 1 or self.interface.remembers:
            self._history = self._inputs.copy()
        self._action = self._guard.choose(self._actor.greedy.item(), self._actor.q[0])
        return self.interface.actions.decode(self._action)

    def _look(self, observation: Any, mask: Any, reward: float | None) -> None:
        source, actions = self.interface.mask_source, self.interface.actions
        if mask is None and source == "observation" and isinstance(observation, Mapping):
            mask = observation[masks.KEY]
        if mask is None and source:
            raise UserError(
                "This policy was trained with action masks. Call act(observation, mask)"
            )
        if self._history is None:
            self._frames.begin(observation)
        elif self.interface.remembers and (reward is None or not math.isfinite(reward)):
            raise UserError(
                "This policy remembers its rewards. Call act(observation, reward=last_reward), "
                "and reset() as each episode starts."
            )
        else:
            self._inputs[:] = self._history
            self._frames.push(observation, self._action, reward or 0.0)
        if mask is None:
            self._actor.run()
            return
        legal = self._masks[0] if source else np.ones(actions.count, bool)
        actions.write_mask(mask, legal)
        if not legal.any():
            legal[:] = True
        self._actor.run()
        if not source:  # It was trained without masks, and this one holds all the same.
            self._actor.q[0, ~legal] = -np.inf
            self._actor.greedy[0] = self._actor.q.argmax()
