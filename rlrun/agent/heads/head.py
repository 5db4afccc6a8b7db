"""What a head provides. Each action has `atoms` outputs, and values are in normalised units."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Sample(NamedTuple):
    """One transition. Its target distribution is `later`, discounted, and moved to mean `target`.

    So every target rule works with every head.
    """

    atoms: np.ndarray  # The online network's, for the action taken, as `means` left them.
    later: np.ndarray  # The target network's, for the next state's action.
    slopes: np.ndarray  # To fill in: the loss's gradient by that action's outputs.
    target: float
    discount: float
    huber_delta: float


class Targets(NamedTuple):
    """Running figures of the targets, in the environment's units."""

    mean: float
    square: float
    lowest: float
    highest: float


class Rescaling(NamedTuple):
    """New units, and the outputs that say the same in them: matrix @ old outputs + offsets."""

    scale: float
    shift: float
    matrix: np.ndarray
    offsets: np.ndarray


class Head(NamedTuple):
    # A kernel, from one action's outputs, (atoms, batch), to its Q-values, (batch,). It may
    # rewrite the outputs in the form that the loss needs.
    means: Callable[[np.ndarray, np.ndarray], None]
    # A kernel that gives the loss, and the deviation of the target distribution.
    loss: Callable[[Sample], tuple[float, float]]
    loss_power: int  # The loss is in the reward's units to this power.
    rescaling: Callable[[Targets, float, float, int], Rescaling]  # Given scale, shift and atoms.
    # From a tensor of outputs, (..., atoms), to returns and their chances. For export and `watch`.
    distribution: Callable[[Any], tuple[Any, Any]]
