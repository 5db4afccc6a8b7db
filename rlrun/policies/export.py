"""A policy as an ONNX graph, its encoder included."""

import json
import logging
import math
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rlrun.adapters.encoders import ImageEncoder, MixedEncoder, VectorEncoder, encoded
from rlrun.adapters.memory import term
from rlrun.adapters.spaces import part_name
from rlrun.agent.values import q_values
from rlrun.policies.policy import Policy
from rlrun.runs.files import replacing


class Graph(nn.Module):
    """Takes what `examples` gives, in order."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.network, self.names = policy.network, list(examples(policy))
        self.encoders, self.stack = _encoders(policy), policy.interface.encoder.stack
        self.constants = {
            name: list(
                map(torch.tensor, e.constants if isinstance(e, ImageEncoder) else e.columns())
            )
            for name, e in self.encoders.items()
        }
        if memory := policy.interface.memory:
            tables = memory.projection, memory.codes, memory.weights, memory.sources
            self.projection, self.codes, self.weights, self.sources = map(torch.tensor, tables)

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given = dict(zip(self.names, inputs, strict=True))
        frames = torch.cat([self._encode(name, given[name]) for name in self.encoders], -1)
        if "memory" in given:
            frames = self._remember(frames, given["reward"], given["memory"])
        frames = frames.reshape(-1, self.stack * frames.shape[-1])
        q = q_values(self.network, frames)
        if (mask := given.get("action_mask")) is not None:
            q = q.masked_fill(~mask & mask.any(1, keepdim=True), -math.inf)
        scale = self.network.value_scaling[0].item()
        values = self.network.architecture.true_values(q, q.amax(1, keepdim=True), scale)
        if "memory" not in given:
            return (values,)
        return values, torch.cat([frames, self.codes[q.argmax(1)]], 1)

    def _encode(self, name: str, given: torch.Tensor) -> torch.Tensor:
        """A row for each frame."""
        encoder, constants = self.encoders[name], self.constants[name]
        if isinstance(encoder, ImageEncoder):
            frame = encoder.encoded(given.float(), constants, torch.Tensor.float)
        else:
            sources, table = constants
            numbers = given.double().reshape(-1, len(encoder.categories))
            frame = encoded(numbers[:, sources], *table).float()
        return frame.reshape(-1, encoder.frame_size)

    def _remember(
        self, frame: torch.Tensor, reward: torch.Tensor, memory: torch.Tensor
    ) -> torch.Tensor:
        """The array holds the network's last input, and the code of the action that it chose."""
        size = self.weights.shape[1]
        last, code = memory[:, : -self.codes.shape[1]], memory[:, -self.codes.shape[1] :]
        old = last[:, -size:]
        started = old[:, :1]
        sources = [
            torch.ones_like(started),
            frame @ self.projection,
            code,
            reward[:, None] * started,
        ]
        values = torch.cat([*sources, old], 1).T
        features = term(values, self.weights[..., None], *self.sources).sum(0).T
        newest = torch.cat([frame, features], 1)[:, None]
        earlier = last.unflatten(1, (self.stack, -1))
        return torch.cat([torch.where(started[..., None] > 0, earlier, newest), newest], 1)[:, 1:]


def _encoders(policy: Policy) -> dict[str, ImageEncoder | VectorEncoder]:
    encoder = policy.interface.encoder
    if not isinstance(encoder, MixedEncoder):
        return {"observation": encoder}
    return {"picture": encoder.image} | (
        {"observation": encoder.rest} if encoder.rest.paths else {}
    )


def examples(policy: Policy) -> dict[str, np.ndarray]:
    """A batch for each of the graph's inputs. Where there is a memory, that holds the stack."""
    interface = policy.interface
    stack = 1 if interface.memory else interface.encoder.stack
    arrays = {
        name: np.zeros([2, *[stack] * (stack > 1), *encoder.shape], encoder.dtype)
        for name, encoder in _encoders(policy).items()
    }
    if interface.mask_source:
        arrays["action_mask"] = interface.empty_rows(2)[1]
    if interface.memory:
        size = policy.network.architecture.input_size() + interface.memory.codes.shape[1]
        arrays |= {"reward": np.zeros(2, np.float32), "memory": np.zeros((2, size), np.float32)}
    return arrays


def outputs(policy: Policy) -> list[str]:
    return ["q_values", "next_memory"] if policy.interface.remembers else ["q_values"]


def layout(policy: Policy) -> dict[str, list[str]]:
    """For each input that is made of parts of the observation, those parts in order."""
    encoder = policy.interface.encoder
    picture = {"picture": [part_name(encoder.path)]} if isinstance(encoder, MixedEncoder) else {}
    rest = _encoders(policy).get("observation")
    paths = rest.paths if isinstance(rest, VectorEncoder) else []
    return picture | ({"observation": list(map(part_name, paths))} if paths else {})


def export_onnx(policy: Policy, out: Path) -> None:
    inputs = examples(policy)
    # The exporter warns of its own internals, and of packages that this graph does not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Graph(policy).eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            input_names=list(inputs),
            output_names=outputs(policy),
            dynamic_shapes=(tuple({0: "batch"} for _ in inputs),),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model, actions = program.model_proto, policy.interface.actions
    for node in model.graph.node:  # Stack traces, with this machine's paths in them.
        del node.metadata_props[:]
    facts = {
        "first_action": actions.starts[0],
        "actions": asdict(actions),
        "layout": layout(policy),
    }
    for key, value in facts.items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    with replacing(out) as file:
        file.write(model.SerializeToString())
