"""Steps a second on MinAtar's network, on equal work: 16 filters, 128 hidden, batch 32 every 4."""

from benchmarks import minatar_games
from benchmarks.timing import peer, print_header, print_row, training_speed

STEPS, MEMORY = 40_000, 10_000
BREAKOUT = f"{minatar_games.__name__}:MinBreakout"


def main():
    settings = {"env": BREAKOUT, "steps": STEPS // 4, "buffer_size": MEMORY}
    settings |= {"learning_starts": 0, "exploration_initial_eps": 0.05}
    sb3 = peer("peer_sb3.py", settings)[1]["steps_per_second"]
    ours = training_speed(
        *(f"env.id={BREAKOUT}", "agent=dqn", "+recipe=plain", "network.hidden=[128]"),
        *("agent.batch_size=32", "schedule.train_every=4", f"agent.replay_capacity={MEMORY}"),
        *("schedule=constant", "schedule.epsilon_start=0.05", "schedule.warmup_steps=0"),
        *("schedule.eval_every=0", f"schedule.total_steps={STEPS}", "device=cpu"),
    )
    print_header("MinAtar Breakout, one core", "SB3 DQN", "rlrun DQN", "gain")
    print_row(f"{sb3:,.0f}", f"{ours:,.0f}", f"{ours / sb3:.1f}x")


if __name__ == "__main__":
    main()
