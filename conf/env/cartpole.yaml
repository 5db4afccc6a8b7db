# @package _global_
env:
  name: cartpole
  id: CartPole-v1
  scaling: none
  input_scale: [1, 1, 5, 1]
agent:
  gamma: 0.98
  lr: 2e-3
  n_step: 5
schedule:
  total_steps: 40_000
  target_sync_every: 100
  eval_share: 0.3
