"""Approximators of each kind, for the tests to share."""

import numpy as np
import pytest
import torch

from rlrun.agent.agent import empty_batch
from rlrun.config import Config
from rlrun.networks.autograd import TorchApproximator
from rlrun.networks.devices import make_approximator

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
KINDS = ["dense", "autograd", pytest.param("cuda", marks=needs_cuda)]


def build(kind, network, config):
    """An approximator that makes all four passes, and its batch."""
    inputs = np.zeros((1, network.input_scaling.shape[1]), np.float32)
    batch = empty_batch(config.batch_size, inputs, inputs[:, :0], network.architecture.actions)
    if kind == "autograd":
        return TorchApproximator(network, config, batch, [0, 1, 2, 3], torch.device("cpu")), batch
    whole = Config(device="cpu" if kind == "dense" else kind, agent=config)
    return make_approximator(network, whole, batch, [0, 1, 2, 3]), batch


def q_values(approximator, inputs):
    masks = np.ones((len(inputs), 0), bool)
    actor = approximator.actor(inputs, masks)
    actor.run()
    assert (actor.greedy == actor.q.argmax(1)).all()
    return actor.q
