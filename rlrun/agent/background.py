"""An agent that learns in a second thread, while the environments step in the first."""

import copy
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from rlrun.agent.agent import Agent, Learnt
from rlrun.agent.values import make_actor
from rlrun.networks.devices import make_forward
from rlrun.networks.network import QNetwork


def _arrays(network: QNetwork) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in (*network.parameters(), *network.buffers())]


class BackgroundAgent(Agent):
    """It acts on a copy of the network from before the update that is under way.

    The threads meet only in `learn` and `wait`, so no result depends on which of them is quicker.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        acting = copy.deepcopy(self.approximator.online)
        forward, scaling = make_forward(acting, self.replay.inputs), acting.value_scaling.numpy()
        self._actor = make_actor(acting.architecture, forward, self.replay.masks, scaling)
        self._acting, self._online = _arrays(acting), _arrays(self.approximator.online)
        self._thread = ThreadPoolExecutor(1)
        self._under_way: Future[Learnt] | None = None
        self._learnt: Learnt | None = None

    def learn(self, lr: float, progress: float) -> Learnt | None:
        """Gives the figures of the update before."""
        self.wait()
        self._draw_batch(progress)
        self._act_on(self._online)
        self._under_way = self._thread.submit(self._fit_batch, lr)
        return self._learnt

    def wait(self) -> None:
        under_way, self._under_way = self._under_way, None
        if under_way:
            self._learnt = under_way.result()

    def _act_on(self, arrays: list[np.ndarray]) -> None:
        for ours, latest in zip(self._acting, arrays, strict=True):
            ours[:] = latest

    def state(self) -> dict[str, Any]:
        return super().state() | {"acting": self._acting, "learnt": self._learnt}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._act_on(state.get("acting", self._online))  # It may have had one thread so far.
        self._learnt = state.get("learnt")
