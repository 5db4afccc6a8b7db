# @package _global_
# What the sources' recipes share.
defaults:
  - /recipe/plain
  - _self_
agent:
  lr: 1e-3
schedule:
  train_every: 1
  epsilon_start: 1
  epsilon_end: 0.01
  lr_end_factor: 1
