# @package _global_
defaults:
  - /inputs/pictures
  - _self_
env:
  frame_size: 20
  action_repeat: 4
agent:
  gamma: 0.7
  lr: 2e-3
  huber_delta: 0.02
  novelty_share: 0
network:
  hidden: [128]
schedule:
  total_steps: 100_000
  train_every: 6
  epsilon_decay_share: 0.1
