"""A fast experiment runner for DQN and Double DQN."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rlrun.experiments.api import Run
    from rlrun.policies.policy import Policy

# The imports are within the functions, so that importing rlrun does not load torch.


def train(
    *overrides: str,
    env: Callable[..., Any] | None = None,
    network: Callable[..., Any] | None = None,
    folder: str | PathLike[str] | None = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
    guide: Callable[..., Any] | None = None,
    opponent: Callable[..., Any] | None = None,
    accept_edits: bool = False,
) -> Run:
    """Train one run, as the command line does with the same overrides.

    `env` is called with `env.kwargs`, and `network` as `network(input_shape, actions, **kwargs)`.
    `callback` gets each evaluation's row, and ends the run by returning True. `guide` and
    `opponent` are functions of the observation. A `folder` that holds this run goes on with it,
    to a larger `schedule.total_steps` if that is given.
    """
    from rlrun.experiments import api
    from rlrun.training.spec import Factories

    factories, path = Factories(env, network, guide, opponent), Path(folder) if folder else None
    return api.train(overrides, factories, path, callback, accept_edits)


def load_policy(
    path: str | PathLike[str],
    checkpoint: str = "last",
    network: Callable[..., Any] | None = None,
) -> Policy:
    """The trained agent in a run's folder (`last` or `best`), or in one checkpoint file.

    One that was trained with `network.module` needs that class again, as `network`.
    """
    from rlrun.policies.policy import Policy, checkpoint_file

    return Policy.load(checkpoint_file(path, checkpoint), network)
