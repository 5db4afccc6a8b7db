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
from rlrun.adapters.spaces import part_name
from rlrun.agent.values import q_values
from rlrun.policies.policy import Policy
from rlrun.runs.files import replacing


class Graph(nn.Module):
    """Takes what `examples` gives, in order."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.network, self.encoders = policy.network, list(_encoders(policy).values())
        self.stack = policy.interface.encoder.stack
        self.constants = [
            list(map(torch.tensor, e.constants if isinstance(e, ImageEncoder) else e.columns()))
            for e in self.encoders
        ]

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        frames = []
        for encoder, constants, given in zip(self.encoders, self.constants, inputs, strict=False):
            if isinstance(encoder, ImageEncoder):
                frame = encoder.encoded(given.float(), constants, torch.Tensor.float)
            else:
                sources, table = constants
                numbers = given.double().reshape(-1, len(encoder.categories))
                frame = encoded(numbers[:, sources], *table).float()
            frames.append(frame.reshape(-1, self.stack, encoder.frame_size))
        q = q_values(self.network, torch.cat(frames, -1).flatten(1))
        if len(inputs) > len(self.encoders):
            mask = inputs[-1]
            q = q.masked_fill(~mask & mask.any(1, keepdim=True), -math.inf)
        scale = self.network.value_scaling[0].item()
        return self.network.architecture.true_values(q, q.amax(1, keepdim=True), scale)


def _encoders(policy: Policy) -> dict[str, ImageEncoder | VectorEncoder]:
    encoder = policy.interface.encoder
    if not isinstance(encoder, MixedEncoder):
        return {"observation": encoder}
    return {"picture": encoder.image} | (
        {"observation": encoder.rest} if encoder.rest.paths else {}
    )


def examples(policy: Policy) -> dict[str, np.ndarray]:
    """A batch for each of the graph's inputs."""
    stack = policy.interface.encoder.stack
    arrays = {
        name: np.zeros([2, *[stack] * (stack > 1), *encoder.shape], encoder.dtype)
        for name, encoder in _encoders(policy).items()
    }
    mask = policy.interface.empty_rows(2)[1]
    return arrays | ({"action_mask": mask} if mask.size else {})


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
            output_names=["q_values"],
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
