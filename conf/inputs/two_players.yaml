# @package _global_
# A policy must answer every opponent, so self-play goes on exploring, one move at a time.
agent:
  n_step: 1
  exploration_hold: 1
  novelty_share: 0
  cautious_share: 0
  stay_persistence: 0
  advantage_learning: 0
network:
  hidden: [128, 64]
schedule:
  epsilon_end: 0.2
