"""Write a trained agent as ONNX: observations in, Q-values out, input scaling included."""

import argparse
from pathlib import Path

from rlrun.cli.paths import add_policy_arguments, one_run
from rlrun.errors import UserError, require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_policy_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() != ".onnx":
        raise UserError(f"--out {args.out}: the export is ONNX. End the name in .onnx")
    require_extra("onnx", "onnxscript", "rlrun export")
    folder = one_run(args.path)

    from rlrun.policies.export import export_onnx, input_example
    from rlrun.policies.policy import Policy

    policy = Policy.load(folder.path, args.checkpoint)
    export_onnx(policy, args.out)
    example = input_example(policy.encoder)
    shape = ", ".join(["batch", *map(str, example.shape[1:])])
    actions = policy.network.architecture.actions
    print(f"{args.out}: observation {example.dtype}[{shape}] -> q_values float32[batch, {actions}]")
