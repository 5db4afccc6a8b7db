# @package _global_
env:
  name: acrobot
  id: Acrobot-v1
  scaling: none
  solved_return: -90
agent:
  lr: 2e-3
  batch_size: 128
  n_step: 5
  loss: huber
schedule:
  train_every: 4
  target_sync_every: 500
