# @package _global_
# Where most moves score, the sum of many later scores is mostly noise.
defaults:
  - board
  - _self_
agent:
  gamma: 0.93
  lr: 2e-3
  n_step: 1
  # Nor are rewards hard to find.
  exploration_hold: 1
  novelty_share: 0
  cautious_share: 0
schedule:
  epsilon_decay_share: 0.2
