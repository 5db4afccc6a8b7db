# @package _global_
env:
  name: mountaincar
  id: MountainCar-v0
agent:
  exploration_hold: 15 # Long pushes swing the car to the flag soonest.
  novelty_share: 0
schedule:
  total_steps: 100_000
  epsilon_end: 0.01
