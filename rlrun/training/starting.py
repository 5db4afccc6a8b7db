"""The interface and the network that a run starts with: new, saved, or another run's."""

from dataclasses import asdict, replace
from typing import Any

import torch

from rlrun.adapters.interface import Interface
from rlrun.adapters.scaling import scaled
from rlrun.errors import UserError
from rlrun.networks.architecture import Architecture
from rlrun.networks.network import QNetwork
from rlrun.policies.policy import Policy, checkpoint_file
from rlrun.policies.trained import check_fit
from rlrun.randomness import derive_seed, seed_globals
from rlrun.training.spec import RunSpec


def begin(spec: RunSpec) -> tuple[RunSpec, QNetwork]:
    config = spec.config
    if config.init_from:
        return _begin_from(spec, config.init_from)
    seed_globals(derive_seed(config.seed, "globals"))
    spec = replace(spec, interface=scaled(spec.interface, config, spec.factories.env))
    return spec, new_network(spec, spec.architecture)


def continue_from(spec: RunSpec, state: dict[str, Any]) -> tuple[RunSpec, QNetwork]:
    """Whatever `auto` chose at the start is kept."""
    network = replace(spec.config.network, precision=state["precision"])
    if spec.config.network.precision == "auto":
        spec = replace(spec, config=replace(spec.config, network=network))
    spec = replace(spec, interface=Interface.restore(asdict(spec.interface) | state["interface"]))
    saved = state.get("architecture")
    return spec, new_network(spec, Architecture.restore(saved) if saved else spec.architecture)


def _begin_from(spec: RunSpec, path: str) -> tuple[RunSpec, QNetwork]:
    source = Policy.load(checkpoint_file(path), spec.module())
    check_fit(source.interface, spec.interface, f"init_from={path}")
    kept = {name: getattr(source.interface, name) for name in ("encoder", "learnt")}
    spec = replace(spec, interface=replace(spec.interface, **kept))
    theirs = source.network.architecture
    # Scaling that the weights were trained under stays in the network, even if it moves no more.
    architecture = replace(
        spec.architecture,
        normalize_inputs=theirs.normalize_inputs or spec.config.agent.normalize_inputs,
        normalize_values=theirs.normalize_values or spec.config.agent.normalize_values,
    )
    network = new_network(spec, architecture)
    scaling = {name: getattr(source.network, name) for name in ("input_scaling", "value_scaling")}
    try:
        network.body.load_state_dict(source.network.body.state_dict())
        network.head.load_state_dict(source.network.head.state_dict())
    except RuntimeError as error:
        raise UserError(f"init_from={path} has another network. {error}") from None
    with torch.no_grad():
        for name, values in scaling.items():
            network.get_buffer(name).copy_(values)
    return spec, network


def new_network(spec: RunSpec, architecture: Architecture) -> QNetwork:
    network = QNetwork(architecture, derive_seed(spec.config.seed, "network"), spec.module())
    if architecture.module:
        _check_module(network)
    return network


def _check_module(network: QNetwork) -> None:
    architecture, name = network.architecture, f"network.module={network.architecture.module}"
    if not any(weights.requires_grad for weights in network.parameters()):
        raise UserError(f"{name} has no parameters to train.")
    with torch.no_grad():  # This also gives lazy layers their shapes.
        q = network.body.eval()(torch.zeros(2, *architecture.input_shape))
    if (found := getattr(q, "shape", type(q).__name__)) != (2, architecture.module_outputs):
        raise UserError(
            f"{name} must give Q-values of shape (batch, {architecture.module_outputs}). "
            f"For a batch of 2 it gave {found}."
        )
