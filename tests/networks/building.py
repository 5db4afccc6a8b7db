"""Approximators of each kind, for the tests to share."""

import numpy as np
import pytest
import torch

from rlrun.agent.values import make_actor
from rlrun.config import Config
from rlrun.networks.approximator import empty_passes
from rlrun.networks.autograd import TorchApproximator
from rlrun.networks.compiled.approximator import CompiledApproximator
from rlrun.networks.devices import Backend

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
KINDS = ["compiled", "autograd", pytest.param("cuda", marks=needs_cuda)]


def build(kind, network, config):
    """An approximator that makes all four passes, and their arrays. Any other kind is a device."""
    inputs = np.zeros((1, network.input_scaling.shape[1]), np.float32)
    passes = empty_passes([0, 1, 2, 3], config.batch_size, inputs, network.architecture.outputs)
    if kind == "autograd":
        return TorchApproximator(network, config, passes, torch.device("cpu")), passes
    whole = Config(device="cpu" if kind == "compiled" else kind, agent=config)
    approximator = Backend(network, whole).approximator(passes)
    assert kind != "compiled" or isinstance(approximator, CompiledApproximator)
    return approximator, passes


def outputs(approximator, inputs):
    forward = approximator.forward(inputs)
    forward.run()
    return forward.outputs.T


def q_values(approximator, inputs):
    network, masks = approximator.online, np.ones((len(inputs), 0), bool)
    scaling = np.array(network.value_scaling.tolist())
    actor = make_actor(network.architecture, approximator.forward(inputs), masks, scaling)
    actor.run()
    assert (actor.greedy == actor.q.argmax(1)).all()
    return actor.q
