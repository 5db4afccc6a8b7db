# @package _global_
# Textbook DQN.
env:
  scaling: none
agent:
  n_step: 1
  cut_returns: false
  loss: mse
  huber_delta: 1
  advantage_learning: 0
  normalize_inputs: false
  normalize_values: false
  target_tau: null
  exploration_hold: 1
  novelty_share: 0
  rewards_to_trust: 0
  cautious_share: 0
  stay_persistence: 0
network:
  dueling: false
  layer_norm: false
schedule:
  fewest_updates: 0
