"""Heads turn a network's outputs into Q-values, and a target into a loss."""

from rlrun.agent.heads import categorical, quantile, scalar

HEADS = {"scalar": scalar.HEAD, "categorical": categorical.HEAD, "quantile": quantile.HEAD}
