# @package _global_
env:
  name: acrobot
  id: Acrobot-v1
  scaling: none
  solved_return: -90
agent:
  lr: 3e-3
  batch_size: 128
  replay_capacity: 50_000
  n_step: 5
  loss: huber
  huber_delta: 3
  exploration_hold: 4
schedule:
  total_steps: 100_000
  train_every: 4
  target_sync_every: 400
  epsilon_decay: exponential
  epsilon_end: 0.01
  lr_end_factor: 0.005
