# @package _global_
# Any Gymnasium environment with discrete actions, named by env.id.
env:
  name: gym
