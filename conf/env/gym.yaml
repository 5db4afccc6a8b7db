# @package _global_
# Any Gymnasium environment with discrete actions, named by env.id, on the general defaults.
env:
  name: gym
