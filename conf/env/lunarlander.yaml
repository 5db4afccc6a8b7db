# @package _global_
env:
  name: lunarlander
  id: LunarLander-v3
  scaling: none
agent:
  gamma: 0.995
  lr: 2e-3
  batch_size: 128
  n_step: 3
schedule:
  total_steps: 300_000
  train_every: 4
