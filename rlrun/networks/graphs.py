"""The autograd approximator on CUDA, with its work captured as graphs.

An update is hundreds of small kernels, and launching them takes far longer than running them. A
graph launches them all at once. The same methods are captured that autograd runs elsewhere.
"""

from collections.abc import Callable

import numpy as np
import torch

from rlrun.config import AgentConfig
from rlrun.networks.approximator import Forward, Passes
from rlrun.networks.autograd import TorchApproximator
from rlrun.networks.network import QNetwork

WARM_UPS = 2  # Libraries set themselves up on first use, which a graph must not hold.


def pinned_like(array: np.ndarray) -> torch.Tensor:
    """Graphs can copy only to and from memory that stays where it is."""
    return torch.from_numpy(array).pin_memory()


class GraphApproximator(TorchApproximator):
    def __init__(
        self,
        network: QNetwork,
        config: AgentConfig,
        passes: Passes,
        device: torch.device,
        bfloat16: bool,
    ) -> None:
        super().__init__(network, config, passes, device, bfloat16)
        self._inputs, self._gradient = pinned_like(passes.inputs), pinned_like(passes.gradient)
        self._predicted = pinned_like(passes.outputs[passes.wanted])
        self._lr = pinned_like(np.zeros(1, np.float32))
        self._stream = torch.cuda.Stream(device)
        self._graphs: list[torch.cuda.CUDAGraph] = []

    def _capture(self, *steps: Callable[[], None]) -> list[torch.cuda.CUDAGraph]:
        """Later steps may use what earlier ones made, as the backward pass does."""
        graphs: list[torch.cuda.CUDAGraph] = []
        torch.cuda.synchronize(self._device)
        with torch.cuda.device(self._device):
            with torch.cuda.stream(self._stream):
                for step in steps * WARM_UPS:
                    step()
            for step in steps:
                graph, pool = torch.cuda.CUDAGraph(), graphs[0].pool() if graphs else None
                with torch.cuda.graph(graph, pool, self._stream):
                    step()
                graphs.append(graph)
        return graphs

    def _to_device(self, pinned: torch.Tensor) -> torch.Tensor:
        return pinned.to(self._device, non_blocking=True)

    def _wait(self) -> None:
        torch.cuda.current_stream(self._device).synchronize()

    def forward(self, inputs: np.ndarray) -> Forward:
        outputs = super().forward(inputs).outputs
        states, values = pinned_like(inputs), pinned_like(outputs.T.copy())
        states_array, values_array = states.numpy(), values.numpy()
        graphs: list[torch.cuda.CUDAGraph] = []

        @torch.no_grad()
        def forward() -> None:
            values.copy_(self.online(self._to_device(states)), non_blocking=True)

        def run() -> None:
            if not graphs:  # Not before, so that it is captured under the run's cuDNN settings.
                graphs.extend(self._capture(forward))
            states_array[:] = inputs
            graphs[0].replay()
            self._wait()
            outputs.T[:] = values_array

        return Forward(run, outputs)

    def predict(self) -> None:
        if not self._graphs:
            self._capture_update()
        self._inputs.numpy()[:] = self._passes.inputs
        self._graphs[0].replay()
        self._wait()
        self._passes.outputs[self._wanted] = self._predicted.numpy()

    def _step(self, lr: float) -> None:
        """This does not wait, so the GPU learns while the environments step."""
        self._gradient.numpy()[:] = self._passes.gradient
        self._lr.numpy()[:] = lr
        self._graphs[1].replay()
        self._flush()

    def _capture_update(self) -> None:
        def forward() -> None:
            self._predicted.copy_(self._forward(self._to_device(self._inputs)), non_blocking=True)

        def descend() -> None:
            self._descend(self._to_device(self._gradient), self._to_device(self._lr)[0])

        before = self.state()  # Warming up takes real steps.
        self._graphs = self._capture(forward, descend)
        self.restore(before)
