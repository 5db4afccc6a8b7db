# @package _global_
defaults:
  - pictures
  - _self_
agent:
  n_step: 6
  replay_capacity: 300_000
