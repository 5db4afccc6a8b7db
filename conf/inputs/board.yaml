# @package _global_
defaults:
  - pictures
  - _self_
agent:
  lr: 2e-3
  n_step: 5
  novelty_share: 0 # Random play already finds rewards.
schedule:
  epsilon_decay_share: 0.2
