# @package _global_
# Any Gymnasium environment with discrete actions, named by env.id.
env:
  name: gym
schedule:
  # An unknown task may hide its reward, as Taxi does, so explore for most of the run.
  total_steps: 150_000
  epsilon_end: 0.1
  epsilon_decay_share: 0.8
