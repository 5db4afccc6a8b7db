# @package _global_
env:
  name: hillclimb
  id: rlrun/HillClimb-v0
agent:
  replay_capacity: 500_000
schedule:
  total_steps: 500_000
