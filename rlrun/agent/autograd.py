"""The approximator for any network on any device, through autograd and fused Adam."""

import copy

import numpy as np
import torch
from torch.optim.adam import adam

from rlrun.agent.approximator import ADAM_BETAS, Approximator
from rlrun.agent.network import QNetwork
from rlrun.config import AgentConfig

FLUSH_EVERY = 100  # Updates. A moment takes longer than this to decay from TINY to a denormal.
TINY = 1e-30


class TorchApproximator(Approximator):
    def __init__(
        self, network: QNetwork, config: AgentConfig, device: torch.device, bfloat16: bool = False
    ) -> None:
        super().__init__(network.to(device, memory_format=torch.channels_last), config)  # type: ignore[call-overload]
        self._device, self._bfloat16 = device, bfloat16
        self._target = copy.deepcopy(network).requires_grad_(False)
        self._online: list[torch.Tensor] = list(network.parameters())
        self._mean = [torch.zeros_like(weights) for weights in self._online]
        self._square = [torch.zeros_like(weights) for weights in self._online]
        self._steps = [torch.zeros((), device=device) for _ in self._online]

    def q_values(self, inputs: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return self.network(torch.from_numpy(inputs).to(self._device)).cpu().numpy()

    def predict(self, inputs: np.ndarray, q: np.ndarray) -> None:
        now, later = torch.from_numpy(inputs).to(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            self._q = self.network(now)
            with torch.no_grad():
                next_q = [network(later) for network in (self._target, self.network)[: len(q) - 1]]
                q[:] = torch.stack([self._q, *next_q]).mT.cpu().numpy()

    def descend(self, gradient: np.ndarray, lr: float) -> None:
        self.network.zero_grad()
        self._q.backward(torch.from_numpy(gradient).to(self._device).T)
        if self._max_grad_norm < np.inf:
            torch.nn.utils.clip_grad_norm_(self._online, self._max_grad_norm)
        gradients = [weights.grad for weights in self._online if weights.grad is not None]
        with torch.no_grad():
            # The function, since building torch.optim.Adam imports a compiler for two seconds.
            adam(
                self._online, gradients, self._mean, self._square, [], self._steps,
                fused=True, lr=lr, beta1=ADAM_BETAS[0], beta2=ADAM_BETAS[1], eps=self._adam_eps,
                amsgrad=False, weight_decay=0, maximize=False,
            )  # fmt: skip
        self.updates += 1
        if (
            self.updates % FLUSH_EVERY == 0
        ):  # The moments of dead units decay, and denormals are slow.
            for moment in self._mean + self._square:
                moment.masked_fill_(moment.abs() < TINY, 0)

    def sync_target(self) -> None:
        self._target.load_state_dict(self.network.state_dict())

    def _rows(self) -> list[list[torch.Tensor]]:
        return [self._online, list(self._target.parameters()), self._mean, self._square]

    def vectors(self) -> np.ndarray:
        rows = [torch.cat([part.detach().flatten() for part in row]) for row in self._rows()]
        return torch.stack(rows).cpu().numpy()

    def set_vectors(self, vectors: np.ndarray) -> None:
        sizes = [weights.numel() for weights in self._online]
        for row, vector in zip(self._rows(), torch.from_numpy(vectors), strict=True):
            for part, values in zip(row, vector.split(sizes), strict=True):
                part.detach().copy_(values.view(part.shape))

    def restore(self, state: dict) -> None:
        super().restore(state)
        for step in self._steps:
            step.fill_(self.updates)
