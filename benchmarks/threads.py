"""How much sooner `threads=2` on two cores ends a run from pixels than one thread on one."""

import tempfile

from benchmarks import minatar_games
from benchmarks.timing import RLRUN, measure, print_header, print_row

QUICK = "schedule.eval_every=0 schedule.eval_episodes=1 schedule.final_eval_episodes=1"
RUNS = {
    "Pong": "env=atari schedule.total_steps=100000 schedule.train_every=16",
    "Pong, +recipe=nature": "env=atari +recipe=nature schedule.total_steps=5000",
    "MinAtar Breakout": f"env=gym env.id={minatar_games.__name__}:MinBreakout",
}


def seconds(overrides, threads):
    with tempfile.TemporaryDirectory() as folder:
        words = f"{overrides} {QUICK} threads={threads} hydra.run.dir={folder}".split()
        return measure([*RLRUN, *words], cores=threads).seconds


def main():
    print_header("Seconds for the whole process", "run", "threads=1", "threads=2", "sooner")
    for name, overrides in RUNS.items():
        seconds(f"{overrides} schedule.total_steps=100", 1)  # Compiles.
        one, two = seconds(overrides, 1), seconds(overrides, 2)
        print_row(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x")


if __name__ == "__main__":
    main()
