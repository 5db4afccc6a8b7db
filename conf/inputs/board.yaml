# @package _global_
defaults:
  - pictures
  - _self_
agent:
  n_step: 5
  replay_capacity: 300_000
