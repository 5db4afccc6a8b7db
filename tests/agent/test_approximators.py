"""Both approximators, held to autograd's gradients and torch.optim.Adam's steps."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector

from rlrun.agent.architecture import Architecture, default_conv
from rlrun.agent.autograd import TorchApproximator
from rlrun.agent.dense import DenseApproximator
from rlrun.agent.devices import make_approximator
from rlrun.agent.network import QNetwork
from rlrun.config import AgentConfig, Config, ConvLayer

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
BUILDERS = {
    "dense": DenseApproximator,
    "cpu": lambda network, config: TorchApproximator(network, config, torch.device("cpu")),
    "cuda": lambda network, config: TorchApproximator(network, config, torch.device("cuda")),
}
KINDS = ["dense", "cpu", pytest.param("cuda", marks=needs_cuda)]
dense_architectures = st.builds(
    Architecture,
    input_shape=st.integers(1, 20).map(lambda size: [size]),
    input_scale=st.sampled_from([1.0, 0.25]),
    conv=st.just([]),
    hidden=st.lists(st.integers(1, 40), max_size=3),
    activation=st.sampled_from(["relu", "tanh"]),
    dueling=st.booleans(),
    actions=st.integers(1, 12),
)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected.detach(), rtol=1e-3, atol=2e-5)


def follows_torch(kind, architecture, batch, max_norm):
    generator = np.random.default_rng(batch)
    online = QNetwork(architecture, seed=batch)
    target = copy.deepcopy(online)
    config = AgentConfig(batch_size=batch, max_grad_norm=max_norm, adam_eps=1e-3)
    approximator = BUILDERS[kind](copy.deepcopy(online), config)
    adam = torch.optim.Adam(online.parameters(), lr=0.01, eps=1e-3)
    q = np.zeros((3, architecture.actions, batch), np.float32)
    for step in range(4):
        inputs = generator.normal(0, 3, (2, batch, np.prod(architecture.input_shape))).astype("f4")
        now, later = torch.from_numpy(inputs)
        approximator.predict(inputs, q)
        close(q, torch.stack([online(now), target(later), online(later)]).mT)
        close(approximator.q_values(inputs[0]), online(now))
        greedy = np.zeros(batch, np.int64)
        approximator.greedy(inputs[0], greedy)
        assert (greedy == approximator.q_values(inputs[0]).argmax(1)).all()

        gradient = generator.normal(size=q[0].shape).astype("f4") / batch
        gradient[generator.random(len(gradient)) < 0.3] = 0  # Actions that no sample took.
        approximator.descend(gradient, 0.01)
        adam.zero_grad()
        online(now).backward(torch.from_numpy(gradient).T)
        torch.nn.utils.clip_grad_norm_(online.parameters(), max_norm or np.inf)
        adam.step()
        if step == 0:  # Adam's first moment is then a tenth of the gradient.
            expected = torch.cat([weights.grad.flatten() for weights in online.parameters()])
            close(approximator.vectors()[2] * 10, expected)
        if step == 1:
            approximator.sync_target()
            target = copy.deepcopy(online)
        close(approximator.vectors()[0], parameters_to_vector(online.parameters()))
    for ours, theirs in zip(approximator.network.parameters(), online.parameters(), strict=True):
        close(ours.detach().cpu(), theirs)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=60)
@given(dense_architectures, st.integers(1, 40), st.sampled_from([None, 0.1]))
def test_dense_networks_follow_torch(kind, architecture, batch, max_norm):
    follows_torch(kind, architecture, batch, max_norm)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_convolutions_follow_torch(kind, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    conv = [ConvLayer("conv", 4, 3, 1, 1), ConvLayer("max_pool", kernel=2), ConvLayer(channels=2)]
    follows_torch(kind, Architecture([3, 10, 12], 0.5, conv, [8], "relu", True, 3), 5, None)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_state_moves_between_approximators_and_devices(kind):
    architecture, config = Architecture([3], 1.0, [], [9], "relu", False, 2), AgentConfig()
    inputs = np.random.default_rng(0).normal(size=(2, config.batch_size, 3)).astype("f4")
    q = np.zeros((2, 2, config.batch_size), np.float32)
    pair = [BUILDERS[name](QNetwork(architecture, len(name)), config) for name in ("dense", kind)]
    for source, destination in (pair, pair[::-1]):
        destination.restore(source.state())
        for approximator in pair:
            approximator.predict(inputs, q)
            approximator.descend(q[0] / 10, 0.01)
        np.testing.assert_allclose(source.vectors(), destination.vectors(), rtol=1e-4, atol=1e-6)


def test_compiled_tanh_is_as_good_as_float32():
    unit = DenseApproximator(
        QNetwork(Architecture([1], 1.0, [], [1], "tanh", False, 1)), AgentConfig()
    )
    unit.vectors()[0] = [1, 0, 1, 0]
    x = np.concatenate([np.linspace(-12, 12, 9999), [1e-20, 1e30, np.nan]]).astype("f4")[:, None]
    np.testing.assert_allclose(unit.q_values(x), np.tanh(x), rtol=5e-7)


def test_a_dueling_head_centres_its_advantages():
    network = QNetwork(Architecture([1], 1.0, [], [], "relu", True, 2))
    network.head.bias.data = torch.tensor([1.0, 5.0, 10.0])
    assert network(torch.zeros(1, 1)).tolist() == [[8, 12]]


@pytest.mark.parametrize("side", [3, 10, 19, 20, 39, 40, 63, 64, 84, 210])
def test_the_default_cnn_fits_any_image(side):
    architecture = Architecture([2, side, side + 7], 1.0, default_conv(side), [8], "relu", False, 3)
    network = QNetwork(architecture)
    assert network(torch.zeros(1, 2 * side * (side + 7))).shape == (1, 3)
    assert architecture.parameter_count() == sum(p.numel() for p in network.parameters())


def test_auto_keeps_small_dense_networks_on_the_cpu_and_sends_convolutions_to_cuda():
    dense = QNetwork(Architecture([4], 1.0, [], [64], "relu", False, 2))
    conv = QNetwork(Architecture([1, 10, 10], 1.0, default_conv(10), [], "relu", False, 2))
    assert isinstance(make_approximator(dense, Config()), DenseApproximator)
    assert make_approximator(conv, Config()).network.readout.is_cuda == torch.cuda.is_available()
