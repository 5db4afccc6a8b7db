# @package _global_
# Where most moves score, the sum of many later scores is mostly noise.
defaults:
  - board
  - _self_
agent:
  gamma: 0.93
  n_step: 1
  replay_capacity: 300_000
  # Nor are rewards hard to find.
  exploration_hold: 1
  cautious_share: 0
