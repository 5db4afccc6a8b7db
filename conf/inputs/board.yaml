# @package _global_
defaults:
  - pictures
  - _self_
agent:
  gamma: 0.95
  cut_at_rewards: true
  replay_capacity: 300_000
schedule:
  epsilon_decay_share: 0.2
