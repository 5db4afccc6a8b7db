"""Write a trained agent as ONNX: observations in, Q-values out, input scaling included."""

import argparse
from pathlib import Path

from rlrun.cli.paths import add_checkpoint_argument, one_run
from rlrun.errors import UserError, require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="default: the newest run"
    )
    add_checkpoint_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() != ".onnx":
        raise UserError(f"--out {args.out}: the export is ONNX. End the name in .onnx")
    require_extra("onnx", "onnxscript", "rlrun export")
    folder = one_run(args.path)

    from rlrun.policies.export import examples, export_onnx, layout
    from rlrun.policies.trained import load_trained_policy

    policy = load_trained_policy(folder.path, args.checkpoint)
    export_onnx(policy, args.out)
    inputs = ", ".join(
        f"{name} {array.dtype}[{', '.join(['batch', *map(str, array.shape[1:])])}]"
        for name, array in examples(policy).items()
    )
    print(f"{args.out}: {inputs} -> q_values float32[batch, {policy.interface.actions.count}]")
    if policy.interface.remembers:
        print("memory is zeros at an episode's start, and then the last step's next_memory.")
    for name, parts in layout(policy).items():
        print(f"{name} holds, in this order: {', '.join(parts)}")
