"""`rlrun --help`, which answers without loading Hydra."""

import textwrap

from rlrun.presets import GROUPS, choices

HELP = """\
rlrun trains DQN agents: plain, Double and distributional.

Usage:
  rlrun [OVERRIDE...]       train one run (with none: env=puckworld agent=ddqn)
  rlrun -m OVERRIDE...      sweep over comma-separated values, in parallel
  rlrun COMMAND [--help]

Commands:
{commands}

Groups:
{groups}

Examples:
  rlrun env=cartpole agent=dqn agent.lr=1e-3 schedule.total_steps=1e5
  rlrun env=gym env.id=my_module:MyEnv +env.kwargs.size=8
  rlrun -m env=cartpole agent=dqn,ddqn 'seed=range(10)'
  rlrun plot

`rlrun --cfg job` lists every setting, and `rlrun --hydra-help` Hydra's own flags."""


def show(commands: dict[str, str]) -> None:
    print(
        HELP.format(
            commands="\n".join(f"  {name:<11}{purpose}" for name, purpose in commands.items()),
            groups="\n".join(map(_describe_group, GROUPS)),
        )
    )


def _describe_group(group: str) -> str:
    name = f"  {'+' * (group == 'recipe')}{group}=".ljust(13)
    return textwrap.fill(
        ", ".join(choices(group)), 80, initial_indent=name, subsequent_indent=" " * 13
    )
