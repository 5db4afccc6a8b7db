# @package _global_
defaults:
  - /inputs/pictures
  - _self_
env:
  frame_size: 20
  action_repeat: 4
agent:
  gamma: 0.7
  lr: 5e-3
  replay_capacity: 50_000
  n_step: 2
  huber_delta: 0.02
  exploration_hold: 1
  novelty_share: 0
network:
  hidden: [128, 64]
schedule:
  total_steps: 200_000
  train_every: 12
  epsilon_end: 0.05
  epsilon_decay_share: 0.1
