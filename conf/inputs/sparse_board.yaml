# @package _global_
# Rewards must be sought out, and then not forgotten.
defaults:
  - pictures
  - _self_
agent:
  n_step: 5
  replay_capacity: 300_000
