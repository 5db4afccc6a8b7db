# @package _global_
env:
  name: mountaincar
  id: MountainCar-v0
schedule:
  total_steps: 100_000
  epsilon_end: 0.01
