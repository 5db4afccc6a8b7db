# @package _global_
# Turns off what rlrun adds to plain DQN, for the recipes.
env:
  scaling: none
  input_scale: null
agent:
  lr: 1e-3
  exploration_hold: 1
  n_step: 1
  loss: mse
  max_grad_norm: null
network:
  dueling: false
schedule:
  train_every: 1
  epsilon_start: 1
  epsilon_end: 0.01
  lr_end_factor: 1
