# @package _global_
defaults:
  - two_players
  - _self_
agent:
  lr: 1e-3
  replay_capacity: 300_000
network:
  conv: wide
  hidden: [128]
schedule:
  total_steps: 400_000
  train_every: null
  epsilon_decay_share: 0.2
