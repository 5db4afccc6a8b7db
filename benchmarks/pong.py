"""Steps a second on Pong: batch 32, one update in four steps, the Nature network.

On one core or, with `cuda` as the argument, on a GPU with every core.
"""

import os
import sys

import torch

from benchmarks.timing import peer, print_header, print_row, training_speed
from rlrun.networks.devices import has_quick_bfloat16

MEMORY = 10_000


def main(device="cpu"):
    on_gpu = device == "cuda"
    steps, cores = (8000, len(os.sched_getaffinity(0))) if on_gpu else (2000, 1)
    has_bfloat16 = has_quick_bfloat16(torch.device(device))
    where = torch.cuda.get_device_name() if on_gpu else "the CPU"
    print_header(f"Pong on {where}", "games", "", "steps a second", "gain")
    for games in (1, 8) if on_gpu else (1,):
        settings = {"env": "PongNoFrameskip-v4", "steps": steps // (1 + 2 * on_gpu), "games": games}
        settings |= {"device": device, "buffer_size": MEMORY, "learning_starts": 0}
        settings |= {"train_freq": max(1, 4 // games), "gradient_steps": max(1, games // 4)}
        settings |= {"exploration_initial_eps": 0.05}
        sb3 = peer("peer_sb3.py", settings, cores=cores)[1]["steps_per_second"]
        print_row(games, "SB3 DQN", f"{sb3:,.0f}", "")
        runs = [("dqn", "float32"), ("ddqn", "float32")] + [("dqn", "bfloat16")] * has_bfloat16
        for agent, precision in runs:
            speed = training_speed(
                *("env=atari", "+recipe=nature", f"agent={agent}"),
                *(f"device={device}", f"env.num_envs={games}"),
                *(f"network.precision={precision}", f"agent.replay_capacity={MEMORY}"),
                *("schedule=constant", "schedule.epsilon_start=0.05", "schedule.warmup_steps=0"),
                *("schedule.eval_every=0", "schedule.eval_episodes=1", "schedule.eval_max_steps=9"),
                f"schedule.total_steps={steps}",
                cores=cores,
                from_row=0 if on_gpu else None,
            )
            print_row(games, f"rlrun {agent} {precision}", f"{speed:,.0f}", f"{speed / sb3:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
