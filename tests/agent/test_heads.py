"""Each head's equations, by hand and against autograd."""

import math

import numpy as np
import pytest
import torch

from rlrun.agent import normalization, rules, td, values
from rlrun.agent.heads import categorical, dueling, quantile
from rlrun.agent.heads.head import Sample, Targets
from rlrun.compiling import bind
from rlrun.networks.approximator import empty_passes
from rlrun.networks.architecture import Architecture
from rlrun.networks.network import QNetwork

ACTIONS, ATOMS, BATCH = 3, 7, 16


def test_dueling_centres_the_advantages():
    streams = np.float32([[1], [5], [10]])
    assert dueling.combined(torch.tensor(streams)[None]).flatten().tolist() == [8, 12]
    dueling.combine(streams)
    assert streams[:2, 0].tolist() == [8, 12]


@pytest.mark.parametrize(
    ("offset", "discount", "expected"),
    [
        (0, 1, [0.2, 0.3, 0.5]),
        (0, 0.5, [0.1, 0.1 + 0.3 + 0.25, 0.25]),  # The outer atoms move halfway in.
        (1, 0, [0, 2 / 3, 1 / 3]),
        (4, 1, [0, 0.2 * 2 / 3, 0.2 / 3 + 0.8]),  # What is past the end stays on it.
        (0, -1, [0.5, 0.3, 0.2]),  # The other player's turn.
    ],
)
def test_the_projection_onto_atoms_at_minus_3_0_and_3(offset, discount, expected):
    projected = np.zeros(3)
    categorical.project(np.array([0.2, 0.3, 0.5]), offset, discount, projected)
    assert projected == pytest.approx(expected)


def test_the_cross_entropy_of_a_certain_target():
    sample = Sample(np.array([0.5, 0.25, 0.25]), np.ones(3) / 3, np.zeros(3), 3.0, 0.0, 0.0)
    assert categorical.cross_entropy(sample) == pytest.approx((math.log(4), 0))
    assert sample.slopes == pytest.approx([0.5, 0.25, -0.75])


def test_quantiles_are_pulled_up_and_down_by_their_levels():
    # The quantiles at 1/4 and 3/4 are both 1. The targets are 0 and 4.
    sample = Sample(np.float32([1, 1]), np.float32([0, 8]), np.zeros(2), 2.0, 0.5, 0.0)
    loss, deviation = quantile.quantile_regression(sample)
    assert sample.slopes == pytest.approx([(0.75 - 0.25) / 2, (0.25 - 0.75) / 2])
    assert (loss, deviation) == pytest.approx(((1 + 3 - quantile.KAPPA) / 2, 2))


def categorical_loss(logits, later, rewards, discounts):
    support = torch.linspace(-3, 3, ATOMS)
    moved = (rewards + discounts * support).clamp(-3, 3)
    shares = (1 - (moved[..., None] - support).abs() / (support[1] - support[0])).clamp(min=0)
    wanted = (later.softmax(-1)[..., None] * shares).sum(1)
    return torch.nn.functional.cross_entropy(logits, wanted)


def quantile_loss(quantiles, later, rewards, discounts):
    errors = (rewards + discounts * later)[:, None] - quantiles[..., None]
    levels, kappa = (torch.arange(ATOMS)[:, None] + 0.5) / ATOMS, float(quantile.KAPPA)
    huber = torch.nn.functional.huber_loss(errors, 0 * errors, reduction="none", delta=kappa)
    return ((levels - (errors < 0).float()).abs() * huber / kappa).mean(2).sum(1).mean()


@pytest.mark.parametrize("is_dueling", [False, True])
@pytest.mark.parametrize(
    ("head", "loss"), [("categorical", categorical_loss), ("quantile", quantile_loss)]
)
def test_double_dqns_loss_and_gradient_are_autograds(head, loss, is_dueling):
    chance, width = np.random.default_rng(0), (ACTIONS + is_dueling) * ATOMS
    passes = empty_passes([0, 2, 3], BATCH, np.zeros((1, 1)), width)
    passes.outputs[:] = chance.normal(size=passes.outputs.shape)
    batch = td.empty_batch(passes, np.ones((1, 0)), ACTIONS, ATOMS)
    steps = batch.transitions
    steps["action"], steps["reward"] = chance.integers(ACTIONS, size=BATCH), chance.random(BATCH)
    steps["discount"], steps["weight"] = chance.choice([0, 0.9, -0.9], BATCH), 1

    outputs = torch.tensor(passes.outputs, requires_grad=True)
    streams = outputs.mT.reshape(4 * BATCH, -1, ATOMS)
    atoms = (dueling.combined(streams) if is_dueling else streams).unflatten(0, (4, BATCH))
    means = atoms.mean(-1)
    if head == "categorical":
        means = atoms.softmax(-1) @ torch.linspace(-3, 3, ATOMS)
    ours = atoms[0, range(BATCH), steps["action"].tolist()]
    later = atoms[3, range(BATCH), means[2].argmax(1)].detach()
    expected = loss(ours, later, *(torch.tensor(steps[n])[:, None] for n in ("reward", "discount")))
    expected.backward()

    settings = td.Settings(np.array([1.0, 0]), np.zeros(td.MOMENTS), 0.0, 0.0)
    found, _ = bind(td.td_kernel(rules.ddqn, rules.mse, head, ATOMS), batch, settings)()
    assert found == pytest.approx(expected.item(), rel=1e-4)
    np.testing.assert_allclose(passes.gradient, outputs.grad[0], atol=1e-6)


@pytest.mark.parametrize(("head", "error"), [("categorical", 0.02), ("quantile", 1e-5)])
def test_new_units_keep_the_q_values(head, error):
    network = QNetwork(Architecture([2], 1.0, [], [], "relu", True, 2, head=head, atoms=64))
    bumps = -(torch.linspace(-3, 3, 64) - torch.tensor([[-0.5], [0.5], [0]])).square()
    network.head.weight.data, network.head.bias.data = torch.zeros(3 * 64, 2), bumps.flatten()
    inputs = torch.eye(2)
    before = values.q_values(network, inputs).detach()
    normalization.rescale_values([network], Targets(1, 10, lowest=-3, highest=5))
    assert network.value_scaling[1] == 1
    assert values.q_values(network, inputs).detach() == pytest.approx(before, abs=error)
