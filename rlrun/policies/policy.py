"""A trained agent, apart from its training: what last.pt and best.pt hold."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import Encoder, FrameStack, empty_inputs, restore_encoder
from rlrun.agent.architecture import Architecture
from rlrun.agent.devices import make_approximator, using_threads
from rlrun.agent.network import QNetwork
from rlrun.config import AgentConfig, Config, NetworkConfig
from rlrun.errors import StepError, UserError
from rlrun.policies.evaluation import Summary, Tally, play_greedily, step_cap
from rlrun.runs.checkpoints import load_checkpoint, reading
from rlrun.runs.folder import RunFolder

FOR_ACTING = Config(
    device="cpu", agent=AgentConfig(batch_size=1), network=NetworkConfig(precision="float32")
)


def describe_policy(network: QNetwork, encoder: Encoder, first_action: int) -> dict[str, Any]:
    """A checkpoint's contents, as they are now."""
    weights = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise StepError("the network's weights are not finite. Try a lower agent.lr")
    return {
        "weights": weights,
        "architecture": asdict(network.architecture),
        "encoder": asdict(encoder),
        "first_action": first_action,
    }


class Policy:
    """Takes the environment's raw observations, and gives its actions.

    A policy trained on rendered frames takes `env.render()` as the observation.
    """

    def __init__(self, checkpoint: dict[str, Any]) -> None:
        self.encoder = restore_encoder(checkpoint["encoder"])
        self.first_action = int(checkpoint["first_action"])
        self.network = QNetwork(Architecture.restore(checkpoint["architecture"]))
        weights = {name: torch.from_numpy(array) for name, array in checkpoint["weights"].items()}
        self.network.load_state_dict(weights)
        self.approximator = make_approximator(self.network, FOR_ACTING)
        self._inputs = empty_inputs(self.encoder, 1)
        self._frames = FrameStack(self.encoder, self._inputs[0])
        if self._inputs.size != np.prod(self.network.architecture.input_shape):
            raise ValueError("The encoder does not fit the network.")
        self.reset()

    @classmethod
    def load(cls, path: str | PathLike[str], checkpoint: str = "last") -> "Policy":
        file = Path(path)
        if file.is_dir():
            file = RunFolder(file).checkpoint(checkpoint)
            if not file.exists():
                raise UserError(
                    f"{file} does not exist. Name the folder of a run that has been evaluated or "
                    "saved at least once."
                )
        contents = load_checkpoint(file)
        with reading(file):
            return cls(contents)

    def evaluate(self, config: Config, seeds: Iterable[int]) -> Summary:
        tally = Tally(config.agent.gamma)
        with closing(EnvAdapter(config.env, self.encoder)) as env, using_threads(config.threads):
            for seed in seeds:
                tally.add(play_greedily(env, self.approximator.q_values, seed, step_cap(config)))
        return tally.summary()

    def reset(self) -> None:
        """Forget earlier frames. Call this as each episode starts."""
        self._history: np.ndarray | None = None

    def q_values(self, observation: Any) -> np.ndarray:
        """The values that `act` would choose from. Unlike `act`, this remembers nothing."""
        if self._history is None:
            self._frames.begin(observation)
        else:
            self._inputs[:] = self._history
            self._frames.push(observation)
        return self.approximator.q_values(self._inputs)[0]

    def act(self, observation: Any) -> int:
        """The greedy action. Call it once a step: the observation joins the stack of frames."""
        action = int(self.q_values(observation).argmax())
        self._history = self._inputs.copy()
        return self.first_action + action
