"""Steps a second on Pong, one core each: batch 32, one update in four steps, the Nature network."""

import torch

from tests.benchmarks.timing import peer, print_header, print_row, training_speed

STEPS, MEMORY = 2000, 10_000


def rlrun_speed(*overrides):
    return training_speed(
        "env=atari",
        "device=cpu",
        "schedule=constant",
        "schedule.epsilon_start=0.05",
        "schedule.warmup_steps=0",
        "schedule.eval_every=0",
        "schedule.eval_episodes=1",
        f"schedule.total_steps={STEPS}",
        f"agent.replay_capacity={MEMORY}",
        *overrides,
    )


def main():
    settings = {"env": "PongNoFrameskip-v4", "steps": STEPS, "buffer_size": MEMORY}
    settings |= {"learning_starts": 0, "exploration_initial_eps": 0.05}
    sb3 = peer("peer_sb3.py", settings)[1]["steps_per_second"]
    print_header("Pong on the CPU", "", "steps a second", "gain")
    print_row("SB3 DQN", f"{sb3:.0f}", "")
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
    for precision in ["float32", "bfloat16"] if has_bfloat16 else ["float32"]:
        for agent in ("dqn", "ddqn"):
            speed = rlrun_speed(f"agent={agent}", f"network.precision={precision}")
            print_row(f"rlrun {agent} {precision}", f"{speed:.0f}", f"{speed / sb3:.2f}x")


if __name__ == "__main__":
    main()
