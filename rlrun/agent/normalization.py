"""Keeping a network's inputs and outputs near unit size, whatever the environment's units.

The scaling follows the data. At each change the first or the last layer is adjusted to match, so
that Q-values stay as they were.
"""

import math

import numpy as np
import torch

from rlrun.agent.heads import HEADS
from rlrun.agent.heads.head import Targets
from rlrun.networks.network import QNetwork

PICTURE_SPREAD = 0.25
FIRST_HEAD_SIZE = 0.1
MANY_FLAGS, FLAGS_OF_FULL_SIZE = 24, 5


def are_flags(inputs: np.ndarray) -> np.ndarray:
    """Whether each column has at most two values."""
    return ((inputs == inputs.min(0)) | (inputs == inputs.max(0))).all(0)


def feature_scaling(
    inputs: np.ndarray, factors: np.ndarray, observed: int | None = None
) -> np.ndarray:
    """Factors and offsets that standardise each column. One with two values becomes a flag.

    Columns past the `observed` ones are memory.
    """
    low, high = inputs.min(0).astype(float), inputs.max(0).astype(float)
    is_flag = are_flags(inputs)
    centres = np.where(is_flag, low, inputs.mean(0, float))
    spreads = np.where(is_flag, high - low, inputs.std(0, float))
    if observed and observed > MANY_FLAGS and is_flag[:observed].all():
        # Each of many flags is seldom set, and memory at its full size would drown them out.
        spreads[observed:] *= math.sqrt(observed / FLAGS_OF_FULL_SIZE)
    factors = np.divide(1, spreads, out=factors.astype(float), where=spreads > 0)
    return np.array([factors, -centres * factors], np.float32)


def picture_scaling(inputs: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Take away the background. Convolutions share their weights, so pixels share a factor."""
    centres = np.quantile(inputs, 0.5, axis=0, method="lower").astype(np.float32)
    spread = (inputs - centres).std(dtype=float)
    factors = np.full_like(centres, PICTURE_SPREAD / spread) if spread else factors
    return np.array([factors, -centres * factors], np.float32)


@torch.no_grad()
def rescale_inputs(
    networks: list[QNetwork], inputs: np.ndarray, trained: bool, observed: int | None = None
) -> None:
    """Fit the scaling to a sample of inputs. Only a dense layer can follow a later change."""
    network, architecture = networks[0], networks[0].architecture
    if trained and architecture.module:
        return
    scaling = network.input_scaling.cpu().numpy().copy()
    main, extras = network.split(torch.from_numpy(inputs))
    is_picture = architecture.conv or architecture.extras or (architecture.module and main.ndim > 2)
    numbers = extras if is_picture else main.flatten(1)
    picture, rest = np.split(scaling, [main[0].numel() if is_picture else 0], 1)
    if is_picture and not trained:
        picture[:] = picture_scaling(main.flatten(1).numpy(), picture[0])
    if numbers is not None:
        before = rest.copy()
        rest[:] = feature_scaling(numbers.numpy(), rest[0], None if is_picture else observed)
        if trained:
            _follow_inputs(networks, numbers, before, rest)
    for each in networks:
        each.input_scaling.copy_(torch.from_numpy(scaling))


def _follow_inputs(networks: list[QNetwork], numbers: torch.Tensor, *scalings: np.ndarray) -> None:
    """Fit each old input as a line in the new one, which is exact unless some are clipped."""
    limit = networks[0].input_limit
    old, new = (
        (numbers.double() * factors + offsets).clamp(-limit, limit)
        for factors, offsets in map(torch.from_numpy, scalings)
    )
    moved = new - new.mean(0)
    slopes = ((old - old.mean(0)) * moved).mean(0) / moved.square().mean(0)
    slopes = slopes.where(new.amax(0) > new.amin(0), 1)
    intercepts = old.mean(0) - slopes * new.mean(0)
    for network in networks:
        first = next(m for m in network.modules() if isinstance(m, torch.nn.Linear))
        columns = first.weight[:, -len(slopes) :]
        first.bias.add_(columns @ intercepts.to(columns))
        columns.mul_(slopes.to(columns))


@torch.no_grad()
def start_values(networks: list[QNetwork], rewards: np.ndarray, gamma: float) -> None:
    """Before there are targets, rewards give the scale. Q-values start close to zero."""
    scale = math.sqrt(np.square(rewards, dtype=float).mean()) or 1
    if not isinstance(networks[0].head, torch.nn.Linear):
        # This scale is for good, so allow for sums of rewards.
        scale /= math.sqrt(max(1 - gamma**2, 1e-2))
    for network in networks:
        network.value_scaling[0] = scale
        for weights in network.head.parameters():
            weights.mul_(FIRST_HEAD_SIZE)


@torch.no_grad()
def rescale_values(networks: list[QNetwork], targets: Targets) -> None:
    """The last layer of a user's own network is out of its reach."""
    first, atoms = networks[0], networks[0].architecture.atoms
    if not isinstance(first.head, torch.nn.Linear):
        return
    scale, shift = first.value_scaling.tolist()
    new = HEADS[first.architecture.head].rescaling(targets, scale, shift, atoms)
    scaling, matrix, offsets = map(first.value_scaling.new_tensor, (new[:2], *new[2:]))
    for network in networks:
        network.value_scaling.copy_(scaling)
        weight, bias = network.head.parameters()
        weight.copy_((matrix @ weight.unflatten(0, (-1, atoms))).flatten(0, 1))
        # Dueling centres the advantages, so the offsets count once.
        bias.copy_((bias.view(-1, atoms) @ matrix.T + offsets).flatten())
