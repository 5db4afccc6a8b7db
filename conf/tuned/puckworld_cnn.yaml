# @package _global_
defaults:
  - /additions/none # These settings were tuned without them.
  - _self_
env:
  frame_size: 20
  action_repeat: 4
agent:
  gamma: 0.7
  lr: 2e-3
  n_step: 3
  loss: huber
  huber_delta: 0.02
network:
  hidden: [128]
  dueling: true
schedule:
  total_steps: 140_000
  train_every: 6
  epsilon_decay_share: 0.1
