"""From a network's outputs to Q-values, through its head."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlrun.agent.heads import HEADS, dueling
from rlrun.agent.rules import argmax
from rlrun.compiling import bind, kernel
from rlrun.networks.approximator import Forward
from rlrun.networks.architecture import Architecture
from rlrun.networks.network import QNetwork
from rlrun.networks.rows import f32


class Actor(NamedTuple):
    """A network tied to an array of inputs and one of masks, with a row for each environment."""

    run: Callable[[], None]  # Fills in the other two, from what those arrays hold now.
    q: np.ndarray  # (rows, actions). An illegal action's is minus infinity.
    greedy: np.ndarray  # (rows,)


@cache
def reader(head: str) -> Callable[[np.ndarray, int, np.ndarray, np.ndarray], None]:
    means = HEADS[head].means

    @kernel
    def read(outputs: np.ndarray, atoms: int, masks: np.ndarray, q: np.ndarray) -> None:
        """Fill in normalised Q-values, (actions, batch), from outputs that are used up."""
        if len(outputs) > atoms * len(q):
            dueling.combine(outputs.reshape(len(q) + 1, atoms * q.shape[1]))
        for action in range(len(q)):
            means(outputs[action * atoms : (action + 1) * atoms], q[action])
        for action in range(masks.shape[1]):
            for i in range(len(masks)):
                q[action, i] = q[action, i] if masks[i, action] else -np.inf

    return read


@cache
def _chooser(head: str) -> Callable[..., None]:
    read = reader(head)

    @kernel
    def choose(
        outputs: np.ndarray,
        atoms: int,
        masks: np.ndarray,
        scaling: np.ndarray,
        q: np.ndarray,
        greedy: np.ndarray,
    ) -> None:
        read(outputs, atoms, masks, q)
        for row in range(len(greedy)):
            for action in range(len(q)):
                q[action, row] = q[action, row] * f32(scaling[0]) + f32(scaling[1])
            greedy[row] = argmax(q[:, row])

    return choose


def make_actor(
    architecture: Architecture, forward: Forward, masks: np.ndarray, value_scaling: np.ndarray
) -> Actor:
    q = np.zeros((architecture.actions, len(masks)), np.float32)
    greedy, (run_network, outputs) = np.zeros(len(masks), np.int64), forward
    arrays = outputs, architecture.atoms, masks, value_scaling, q, greedy
    choose = bind(_chooser(architecture.head), *arrays)

    def run() -> None:
        run_network()
        choose()

    return Actor(run, q.T, greedy)


def distributions(network: QNetwork, inputs: Any) -> tuple[Any, Any]:
    """In torch: returns and their chances, which broadcast to (batch, actions, atoms)."""
    architecture, (scale, shift) = network.architecture, network.value_scaling
    streams = network(inputs).unflatten(1, (-1, architecture.atoms))
    outputs = dueling.combined(streams) if architecture.dueling else streams
    returns, chances = HEADS[architecture.head].distribution(outputs)
    return returns * scale + shift, chances


def q_values(network: QNetwork, inputs: Any) -> Any:
    returns, chances = distributions(network, inputs)
    return (returns * chances).sum(-1)
