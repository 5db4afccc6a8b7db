"""Rescaling inputs or values leaves Q as it was."""

import numpy as np
import pytest
import torch

from rlrun.agent import normalization, values
from rlrun.agent.heads.head import Targets
from rlrun.config import AgentConfig
from rlrun.networks.architecture import Architecture, fitted_conv
from rlrun.networks.network import QNetwork
from tests.networks.building import KINDS, build, q_values

INPUTS = np.random.default_rng(0).normal([0, 3, -2], [1, 0.1, 0.5], (50, 3)).astype("f4")


def trained(kind, dueling=True):
    """So that the online network and the target differ."""
    architecture = Architecture([3], 1.0, [], [9], "relu", dueling, 2, True, True, True)
    approximator, batch = build(kind, QNetwork(architecture), AgentConfig(target_tau=0.1))
    batch.inputs[:], batch.gradient[:] = INPUTS[0], 0.1
    for _ in range(3):
        approximator.predict()
        approximator.update(0.01)
    return approximator


def all_q(approximator):
    inputs = torch.from_numpy(INPUTS).to(approximator.target.value_scaling.device)
    return np.array(
        [q_values(approximator, INPUTS), values.q_values(approximator.target, inputs).cpu()]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_rescaling_inputs_standardises_them_and_keeps_q(kind):
    approximator = trained(kind)
    before = all_q(approximator)
    normalization.rescale_inputs(approximator.networks, INPUTS, trained=True)
    factors, offsets = approximator.target.input_scaling.cpu().numpy()
    assert (INPUTS * factors + offsets).mean(0) == pytest.approx([0] * 3, abs=1e-4)
    assert (INPUTS * factors + offsets).std(0) == pytest.approx([1] * 3)
    assert all_q(approximator) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dueling", [False, True])
def test_rescaling_values_follows_the_targets_and_keeps_q(kind, dueling):
    approximator = trained(kind, dueling)
    before = all_q(approximator)
    normalization.rescale_values(approximator.networks, Targets(3, 3**2 + 4**2, 0, 0))
    assert approximator.target.value_scaling.tolist() == [4, 3]
    assert all_q(approximator) == pytest.approx(before, abs=1e-5)


def test_a_column_of_two_values_is_a_flag_and_a_constant_one_keeps_its_factor():
    inputs = np.float32([[0, 1000, 7], [1, 3000, 7], [0, 1000, 7]])
    factors, offsets = normalization.feature_scaling(inputs, np.array([9, 9, 0.5]))
    assert inputs * factors + offsets == pytest.approx(np.array([[0, 0, 0], [1, 1, 0], [0, 0, 0]]))
    assert factors[2] == 0.5


def test_a_picture_loses_its_background_and_is_scaled_only_once():
    architecture = Architecture([1, 3, 3], 1.0, fitted_conv(3, lean=False), [], "relu", False, 2)
    architecture.normalize_inputs = True
    network, pictures = QNetwork(architecture), np.uint8([range(9)] * 4 + [range(8, 17)])
    normalization.rescale_inputs([network], pictures, trained=False)
    normalization.rescale_inputs([network], 2 * pictures, trained=True)
    factors, offsets = network.input_scaling.numpy()
    assert (pictures * factors + offsets).tolist() == [[0] * 9] * 4 + [[0.625] * 9]


def test_numbers_beside_a_picture_are_scaled_again_and_q_is_kept():
    conv = fitted_conv(3, lean=False)
    architecture = Architecture([1, 3, 3], 1.0, conv, [4], "relu", False, 2, extras=1)
    architecture.normalize_inputs = True
    network, early = QNetwork(architecture), np.random.default_rng(0).random((9, 10), np.float32)
    normalization.rescale_inputs([network], early, trained=False)
    late = early * np.float32([1] * 9 + [100])
    before = network(torch.from_numpy(late)).detach().numpy()
    normalization.rescale_inputs([network], late, trained=True)
    assert (late[:, 9] * network.input_scaling[0, 9].item()).std() == pytest.approx(1)
    assert network(torch.from_numpy(late)).detach().numpy() == pytest.approx(before, rel=1e-4)


@pytest.mark.parametrize(("flags", "size"), [(4, 1), (500, 0.1)])
def test_memory_is_scaled_down_beside_many_flags(flags, size):
    inputs = np.hstack([np.eye(flags), np.arange(flags)[:, None]])
    factors, offsets = normalization.feature_scaling(inputs, np.ones(flags + 1), observed=flags)
    assert (factors[:flags] == 1).all()
    assert (inputs * factors + offsets)[:, -1].std() == pytest.approx(size)
