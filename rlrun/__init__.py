"""A fast experiment runner for DQN and Double DQN."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rlrun.policies.policy import Policy


def load_policy(path: str | PathLike[str], checkpoint: str = "last") -> "Policy":
    """The trained agent in a run's folder (`last` or `best`), or in one checkpoint file."""
    from rlrun.policies.policy import Policy  # Here, so that importing rlrun does not load torch.

    return Policy.load(path, checkpoint)
