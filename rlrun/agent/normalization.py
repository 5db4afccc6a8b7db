"""Keeping a network's inputs and outputs near unit size, whatever the environment's units.

The scaling follows the data. At each change the first or the last layer is adjusted to match, so
that Q-values stay as they were.
"""

import math

import numpy as np
import torch

from rlrun.agent.network import QNetwork
from rlrun.agent.td import TARGET_MEAN, TARGET_SQUARE, UPDATES

PICTURE_SPREAD = 0.25
FIRST_HEAD_SIZE = 0.1
SMALLEST_SPREAD = 1e-2  # Of the targets' size. All targets may be the same.


def are_flags(inputs: np.ndarray) -> np.ndarray:
    """Whether each column has at most two values."""
    return ((inputs == inputs.min(0)) | (inputs == inputs.max(0))).all(0)


def feature_scaling(inputs: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Factors and offsets that standardise each column. One with two values becomes a flag."""
    low, high = inputs.min(0).astype(float), inputs.max(0).astype(float)
    is_flag = are_flags(inputs)
    centres = np.where(is_flag, low, inputs.mean(0, float))
    spreads = np.where(is_flag, high - low, inputs.std(0, float))
    factors = np.divide(1, spreads, out=factors.astype(float), where=spreads > 0)
    return np.array([factors, -centres * factors], np.float32)


def picture_scaling(inputs: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Take away the background. Convolutions share their weights, so pixels share a factor."""
    centres = np.quantile(inputs, 0.5, axis=0, method="lower").astype(np.float32)
    spread = (inputs - centres).std(dtype=float)
    factors = np.full_like(centres, PICTURE_SPREAD / spread) if spread else factors
    return np.array([factors, -centres * factors], np.float32)


@torch.no_grad()
def rescale_inputs(networks: list[QNetwork], inputs: np.ndarray, trained: bool) -> None:
    """Fit the scaling to a sample of inputs. Only a dense first layer can follow a change."""
    network, architecture = networks[0], networks[0].architecture
    if trained and (architecture.conv or architecture.module):
        return
    sample, factors = torch.from_numpy(inputs), network.input_scaling[0].cpu().numpy()
    main, extras = network.split(sample)
    is_picture = architecture.conv or (architecture.module and main.ndim > 2)
    columns = main.flatten(1).numpy()
    size = columns.shape[1]
    scaling = (picture_scaling if is_picture else feature_scaling)(columns, factors[:size])
    if extras is not None:
        scaling = np.hstack([scaling, feature_scaling(extras.numpy(), factors[size:])])
    sample = sample.to(network.input_scaling.device)
    old = network.scaled(sample)[0].flatten(1) if trained else None
    for each in networks:
        each.input_scaling.copy_(torch.from_numpy(scaling))
    if old is None:
        return
    # Each old input as a line in the new one. The fit is exact unless some were clipped.
    new = network.scaled(sample)[0].flatten(1)
    moved = new - new.mean(0)
    slopes = ((old - old.mean(0)) * moved).mean(0) / moved.square().mean(0)
    slopes = slopes.where(new.amax(0) > new.amin(0), 1)
    intercepts = old.mean(0) - slopes * new.mean(0)
    for each in networks:
        first = next(m for m in each.modules() if isinstance(m, torch.nn.Linear))
        first.bias.add_(first.weight @ intercepts)
        first.weight.mul_(slopes)


@torch.no_grad()
def start_values(networks: list[QNetwork], rewards: np.ndarray, gamma: float) -> None:
    """Before there are targets, rewards give the scale. Q-values start close to zero."""
    scale = math.sqrt(np.square(rewards, dtype=float).mean()) or 1
    if networks[0].architecture.module:  # This scale is for good, so allow for sums of rewards.
        scale /= math.sqrt(max(1 - gamma**2, 1e-2))
    for network in networks:
        network.value_scaling[0] = scale
        for weights in network.head.parameters():
            weights.mul_(FIRST_HEAD_SIZE)


@torch.no_grad()
def rescale_values(networks: list[QNetwork], moments: np.ndarray) -> None:
    """PopArt (van Hasselt et al., 2016). The head of a user's own network is out of its reach."""
    if not isinstance(networks[0].head, torch.nn.Linear) or not moments[UPDATES]:
        return
    shift, square = moments[TARGET_MEAN], moments[TARGET_SQUARE]
    old_scale, old_shift = networks[0].value_scaling.tolist()
    scale = math.sqrt(max(square - shift**2, SMALLEST_SPREAD**2 * square)) or old_scale
    scaling = torch.tensor([scale, shift], dtype=torch.float32)
    scale, shift = scaling.tolist()
    for network in networks:
        network.value_scaling.copy_(scaling)
        weight, bias = network.head.parameters()
        weight.mul_(old_scale / scale)
        # A dueling head centres its advantages, so this moves its value alone.
        bias.mul_(old_scale / scale).add_((old_shift - shift) / scale)
