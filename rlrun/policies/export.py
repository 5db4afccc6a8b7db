"""A policy as an ONNX graph, its encoder included."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rlrun.adapters.encoders import Encoder, ImageEncoder, VectorEncoder
from rlrun.policies.policy import Policy
from rlrun.runs.files import replacing


class VectorFrames(nn.Module):
    """VectorEncoder.encode, for a batch of tensors."""

    def __init__(self, encoder: VectorEncoder) -> None:
        super().__init__()
        self.numbers = len(encoder.categories)
        widths = [count or 1 for count in encoder.categories]
        source = np.repeat(np.arange(self.numbers), widths)
        category = np.concatenate([np.arange(width) for width in widths])
        self.source = torch.tensor(source)
        self.is_category = torch.tensor(np.array(encoder.categories)[source] > 0)
        self.offsets = torch.tensor(np.array(encoder.offsets, float)[source] + category)
        self.scales = torch.tensor(np.array(encoder.scales, float)[source])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        values = observations.double().reshape(-1, self.numbers)[:, self.source] - self.offsets
        return torch.where(
            self.is_category, (values.abs() < 0.5).float(), (values * self.scales).float()
        )


class ImageFrames(nn.Module):
    """ImageEncoder.encode, for a batch of tensors."""

    def __init__(self, encoder: ImageEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.rows, self.columns, self.areas = map(torch.tensor, encoder.bins)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        images = self.encoder.channels_first(observations.float())
        if self.encoder.size:
            images = self.rows @ images @ self.columns / self.areas
            if self.encoder.frame_dtype is np.uint8:
                images = images.round()
        return images


def input_example(encoder: Encoder) -> np.ndarray:
    stack = [encoder.stack] if encoder.stack > 1 else []
    return np.zeros([2, *stack, *encoder.shape], encoder.dtype)


def export_onnx(policy: Policy, out: Path) -> None:
    encoder = policy.encoder
    frames = ImageFrames(encoder) if isinstance(encoder, ImageEncoder) else VectorFrames(encoder)
    # The exporter warns of its own internals, and of packages that this graph does not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            nn.Sequential(frames, policy.network).eval(),
            (torch.from_numpy(input_example(encoder)),),
            input_names=["observation"],
            output_names=["q_values"],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:  # Stack traces, with this machine's paths in them.
        del node.metadata_props[:]
    model.metadata_props.add(key="first_action", value=str(policy.first_action))
    with replacing(out) as file:
        file.write(model.SerializeToString())
