"""Every approximator, held to autograd's gradients and torch.optim.Adam's steps."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import parameters_to_vector

from rlrun.config import AgentConfig, ConvLayer
from rlrun.networks.architecture import Architecture, fitted_conv
from rlrun.networks.compiled.approximator import CompiledApproximator
from rlrun.networks.compiled.layers import describe
from rlrun.networks.devices import make_forward, reproducibly
from rlrun.networks.network import QNetwork
from tests.networks.building import KINDS, build, needs_cuda, outputs

dense_architectures = st.builds(
    Architecture,
    input_shape=st.sampled_from([1, 2, 3, 7, 20, 130]).map(lambda size: [size]),
    input_scale=st.sampled_from([1.0, 0.25]),
    conv=st.just([]),
    hidden=st.lists(st.integers(3, 40), max_size=3),
    activation=st.sampled_from(["relu", "tanh"]),
    dueling=st.booleans(),
    actions=st.integers(1, 12),
    layer_norm=st.booleans(),
    input_limit=st.sampled_from([None, 8.0, math.inf]),
).map(lambda drawn: replace(drawn, normalize_inputs=drawn.input_limit is not None))


def close(actual, expected):
    np.testing.assert_allclose(actual, expected.detach(), rtol=2e-3, atol=1e-4)


def follows_torch(kind, online, size=8, max_norm=None, tau=None, density=1.0):
    generator, features = np.random.default_rng(size), online.input_scaling.shape[1]
    config = AgentConfig(batch_size=size, max_grad_norm=max_norm, adam_eps=1e-2, target_tau=tau)
    approximator, batch = build(kind, copy.deepcopy(online), config)
    target = copy.deepcopy(online).eval()
    adam = torch.optim.Adam(online.parameters(), lr=0.01, eps=1e-2)
    for step in range(5):
        shape = (2, size, features)
        batch.inputs[:] = generator.normal(0, 5, shape) * (generator.random(shape) < density)
        now, later = torch.from_numpy(batch.inputs)
        approximator.predict()
        q = online.train()(now)
        close(batch.outputs, torch.stack([q, target(now), online.eval()(later), target(later)]).mT)
        close(outputs(approximator, batch.inputs[0]), online(now))

        batch.gradient[:] = generator.normal(size=q.T.shape) / size
        batch.gradient[generator.random(len(q.T)) < 0.3] = 0  # Actions that no sample took.
        approximator.update(0.01)
        adam.zero_grad()
        q.backward(torch.from_numpy(batch.gradient).T)
        nn.utils.clip_grad_norm_(online.parameters(), max_norm or np.inf)
        adam.step()
        if step == 0:  # Adam's first moment is then a tenth of the gradient.
            slopes = [0 * w if w.grad is None else w.grad for w in online.parameters()]
            close(approximator.vectors()[2] * 10, torch.cat([s.flatten() for s in slopes]))
        if tau:
            for ours, latest in zip(target.parameters(), online.parameters(), strict=True):
                ours.data = (1 - tau) * ours.data + tau * latest.data
        elif step == 1:
            approximator.sync_target()
            target = copy.deepcopy(online)
        close(approximator.vectors()[0], parameters_to_vector(online.parameters()))
    for ours, theirs in zip(approximator.online.parameters(), online.parameters(), strict=True):
        close(ours.detach().cpu(), theirs)
    return approximator


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=60)
@given(
    architecture=dense_architectures,
    size=st.integers(1, 40),
    max_norm=st.sampled_from([None, 0.1]),
    tau=st.sampled_from([None, 0.3]),
    density=st.sampled_from([1, 0.01]),
)
def test_dense_networks_follow_torch(kind, architecture, size, max_norm, tau, density):
    follows_torch(kind, QNetwork(architecture, seed=size), size, max_norm, tau, density)


@pytest.mark.parametrize("kind", KINDS[1:])
@reproducibly(1)
def test_convolutions_follow_torch(kind):
    conv = [ConvLayer("conv", 4, 3, 1, 1), ConvLayer("max_pool", kernel=2), ConvLayer(channels=2)]
    architecture = Architecture([3, 10, 12], 0.5, conv, [8], "relu", True, 3, layer_norm=True)
    follows_torch(kind, QNetwork(architecture), tau=0.1)


windows = st.builds(
    ConvLayer,
    channels=st.integers(1, 10),
    kernel=st.integers(1, 3),
    stride=st.integers(1, 2),
    padding=st.integers(0, 1),
    bias=st.booleans(),
)


@settings(max_examples=40)
@given(dense_architectures, st.lists(windows, min_size=1, max_size=2), st.sampled_from([1, 7, 200]))
def test_small_convolutions_are_compiled_and_follow_torch(architecture, conv, size):
    network = QNetwork(replace(architecture, input_shape=[2, 7, 9], conv=conv), seed=size)
    follows_torch("compiled", network, size, tau=0.2)


@settings(max_examples=20)
@given(
    stride=st.integers(2, 4),
    span=st.integers(1, 3),
    channels=st.integers(1, 4),
    later=st.lists(windows, max_size=1),
    size=st.integers(1, 9),
    density=st.sampled_from([1, 0.01, 0]),
)
def test_large_pictures_are_tiled_and_follow_torch(stride, span, channels, later, size, density):
    conv = [ConvLayer("conv", channels, span * stride, stride), *later]
    architecture = Architecture([3, 46, 51], 1.0, conv, [5], "relu", True, 3, normalize_inputs=True)
    network = QNetwork(architecture, seed=size)
    network.input_scaling[0] = torch.linspace(0.1, 0.5, 3 * 46 * 51)
    network.input_scaling[1, 3000:3010] = 1  # Where a zero is not the background.
    if described := describe(network):  # Or a later layer is too large.
        assert described.tiling
        follows_torch("compiled", network, size, tau=0.2, density=density)
    else:
        assert later


@pytest.mark.parametrize("stack", [1, 3])
def test_numbers_beside_a_picture_are_compiled_and_follow_torch(stack):
    conv = [ConvLayer("conv", 3, 2, 1)]
    architecture = Architecture([2 * stack, 4, 5], 1.0, conv, [6], "relu", True, 3, True, True)
    network = QNetwork(replace(architecture, extras=2, stack=stack))
    network.input_scaling[0] = torch.linspace(0.1, 0.5, 42 * stack)
    follows_torch("compiled", network, tau=0.2)


def small(**options):
    return QNetwork(Architecture([3], 1.0, [], [9], "relu", False, 2, **options))


@pytest.mark.parametrize(
    "layers",
    [
        [nn.GELU()],
        [nn.ReLU(), nn.Tanh()],
        [nn.ReLU(), nn.LayerNorm(9, elementwise_affine=False)],
        [nn.LayerNorm(9)],
        [nn.BatchNorm1d(9)],
        [nn.Linear(9, 9).requires_grad_(False)],
    ],
    ids=str,
)
def test_layers_that_the_kernels_do_not_know_go_to_autograd(layers):
    network = small()
    network.body = nn.Sequential(network.body[1], *layers)
    assert not isinstance(follows_torch("cpu", network), CompiledApproximator)


def test_the_kernels_read_their_plan_from_the_module():
    network = small()
    norm = nn.LayerNorm(5, eps=0.5, elementwise_affine=False)
    network.body = nn.Sequential(
        nn.Linear(3, 5), norm, nn.Tanh(), nn.Linear(5, 9, False), nn.ReLU()
    )
    follows_torch("compiled", network)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_dropout_acts_only_in_the_pass_that_is_learnt_from(kind):
    network = small()
    network.body.append(nn.Dropout(0.5))
    approximator, batch = build(kind, network, AgentConfig(target_tau=None))
    batch.inputs[:] = 1
    approximator.predict()
    assert np.ptp(batch.outputs[0, 0]) > 0.01
    assert np.ptp(batch.outputs[1:, 0]) < 1e-6
    assert np.ptp(outputs(approximator, batch.inputs[0])[:, 0]) < 1e-6


@pytest.mark.parametrize("kind", KINDS[1:])
def test_state_moves_between_approximators_and_devices(kind):
    config = AgentConfig(target_tau=0.1)
    pair = [build(name, small(normalize_values=True), config) for name in ("compiled", kind)]
    pair[0][0].online.value_scaling[0] = 3
    for (source, _), (destination, _) in (pair, pair[::-1]):
        destination.restore(source.state())
        for approximator, batch in pair:
            batch.inputs[:] = np.random.default_rng(0).normal(size=batch.inputs.shape)
            approximator.predict()
            batch.gradient[:] = batch.outputs[0] / 10
            approximator.update(0.01)
        np.testing.assert_allclose(source.vectors(), destination.vectors(), rtol=1e-4, atol=1e-6)
        assert destination.online.value_scaling.tolist() == [3, 0]


def test_compiled_tanh_is_as_good_as_float32():
    unit = QNetwork(Architecture([1], 1.0, [], [1], "tanh", False, 1))
    nn.utils.vector_to_parameters(torch.tensor([1.0, 0, 1, 0]), unit.parameters())
    x = np.concatenate([np.linspace(-12, 12, 9999), [1e-20, 1e30, np.nan]]).astype("f4")[:, None]
    forward = make_forward(unit, x)
    forward.run()
    np.testing.assert_allclose(forward.outputs.T, np.tanh(x), rtol=5e-7)


@pytest.mark.parametrize("side", [3, 10, 19, 20, 39, 40, 63, 64, 84, 210])
@pytest.mark.parametrize("lean", [False, True])
def test_the_default_cnn_fits_any_image(side, lean):
    architecture = Architecture(
        [2, side, side + 7], 1.0, fitted_conv(side, lean), [8], "relu", False, 3
    )
    network = QNetwork(architecture)
    assert network(torch.zeros(1, 2 * side * (side + 7))).shape == (1, 3)
    assert architecture.parameter_count() == sum(p.numel() for p in network.parameters())


@needs_cuda
def test_auto_keeps_small_dense_networks_on_the_cpu_and_sends_convolutions_to_cuda():
    conv = QNetwork(
        Architecture([1, 10, 10], 1.0, fitted_conv(10, lean=False), [], "relu", False, 2)
    )
    config = AgentConfig(target_tau=None)
    assert isinstance(build("auto", small(), config)[0], CompiledApproximator)
    assert build("auto", conv, config)[0].online.value_scaling.is_cuda
