"""The approximator for any network on any device, through autograd and fused Adam."""

from functools import partial

import numpy as np
import torch
from torch.optim.adam import adam

from rlrun.config import AgentConfig
from rlrun.networks.approximator import ADAM_BETAS, TINY, Approximator, Forward, Passes
from rlrun.networks.network import QNetwork

FLUSH_EVERY = 100  # Updates. A moment takes longer than this to decay from TINY to a denormal.


def torch_forward(network: QNetwork, inputs: np.ndarray) -> Forward:
    outputs = np.zeros((network.architecture.outputs, len(inputs)), np.float32)
    tensor = torch.from_numpy(inputs)

    @torch.inference_mode()
    def run() -> None:
        outputs.T[:] = network(tensor.to(network.value_scaling.device)).cpu().numpy()

    return Forward(run, outputs)


class TorchApproximator(Approximator):
    """The networks are in eval mode, but for the one pass that is learnt from."""

    def __init__(
        self,
        network: QNetwork,
        config: AgentConfig,
        passes: Passes,
        device: torch.device,
        bfloat16: bool = False,
    ) -> None:
        if network.architecture.conv:  # A user's own module may count on the usual layout.
            network.to(memory_format=torch.channels_last)
        super().__init__(network.to(device).eval(), config)
        # glibc hands large blocks back to the system, to fault them in again at every update,
        # until it has seen one this large freed. That took a third of Pong's time.
        np.empty(32_000_000, np.uint8)
        self._passes, self._wanted, self._device = passes, passes.wanted.tolist(), device
        self._autocast = partial(
            torch.autocast, device.type, torch.bfloat16, enabled=bfloat16, cache_enabled=False
        )
        self._weights: list[torch.Tensor] = list(network.parameters())
        self._mean = [torch.zeros_like(weights) for weights in self._weights]
        self._square = [torch.zeros_like(weights) for weights in self._weights]
        self._steps = [torch.zeros((), device=device) for _ in self._weights]

    def forward(self, inputs: np.ndarray) -> Forward:
        return torch_forward(self.online, inputs)

    def predict(self) -> None:
        inputs = torch.from_numpy(self._passes.inputs).to(self._device)
        self._passes.outputs[self._wanted] = self._forward(inputs).cpu().numpy()

    def _forward(self, inputs: torch.Tensor) -> torch.Tensor:
        sides = [self.online.scaled(side) for side in inputs]
        with self._autocast():
            self._outputs = self.online.train().layers(*sides[0])
            self.online.eval()
            with torch.no_grad():
                rest = [self.networks[n % 2].layers(*sides[n // 2]) for n in self._wanted[1:]]
                return torch.stack([self._outputs, *rest]).mT

    def _step(self, lr: float) -> None:
        gradient = torch.from_numpy(self._passes.gradient).to(self._device)
        self._descend(gradient, lr)
        self._flush()

    def _descend(self, gradient: torch.Tensor, lr: float | torch.Tensor) -> None:
        self.online.zero_grad()
        with torch.autograd.set_multithreading_enabled(False):  # Its thread would only add a wait.
            self._outputs.backward(gradient.T)
        if self._config.max_grad_norm:
            torch.nn.utils.clip_grad_norm_(self._weights, self._config.max_grad_norm)
        rows = zip(self._weights, self._mean, self._square, self._steps, strict=True)
        learning = [(w, w.grad, *rest) for w, *rest in rows if w.grad is not None]
        weights, gradients, means, squares, steps = map(list, zip(*learning, strict=True))
        with torch.no_grad():
            # The function, since building torch.optim.Adam imports a compiler for two seconds.
            adam(
                weights, gradients, means, squares, [], steps,
                fused=True, lr=lr, beta1=ADAM_BETAS[0], beta2=ADAM_BETAS[1],
                eps=self._config.adam_eps, amsgrad=False, weight_decay=0, maximize=False,
            )  # fmt: skip
            if self._config.target_tau:
                self._move_target(float(self._config.target_tau))

    def _move_target(self, tau: float) -> None:
        for follower, weights in zip(self.target.parameters(), self._weights, strict=True):
            follower.lerp_(weights, tau)
        # Such as batch norm's, which are running means already.
        for buffer, latest in zip(
            self.target.body.buffers(), self.online.body.buffers(), strict=True
        ):
            buffer.copy_(latest)

    def _flush(self) -> None:
        if self.updates % FLUSH_EVERY == 0:
            for moment in self._mean + self._square:
                moment.masked_fill_(moment.abs() < TINY, 0)

    def sync_target(self) -> None:
        self.target.load_state_dict(self.online.state_dict())

    def _moments(self) -> list[list[torch.Tensor]]:
        return [self._mean, self._square]

    def restore(self, state: dict) -> None:
        super().restore(state)
        for step in self._steps:
            step.fill_(self.updates)
