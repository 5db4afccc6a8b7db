# @package _global_
env:
  name: cartpole
  id: CartPole-v1
  scaling: none
  input_scale: [2, 1, 10, 1]
agent:
  gamma: 0.98
  lr: 5e-3
  n_step: 8
network:
  hidden: [32, 32]
schedule:
  total_steps: 42_000
  target_sync_every: 50
  epsilon_end: 0.3 # High, so that the replay keeps falls to learn from once the agent is good.
  lr_end_factor: 0.005
  eval_share: 0.25
