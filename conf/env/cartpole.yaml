# @package _global_
env:
  name: cartpole
  id: CartPole-v1
agent:
  lr: 5e-3
  n_step: 8
  cautious_share: 0 # So short a run needs to see the pole fall.
network:
  hidden: [32, 32]
schedule:
  total_steps: 40_000
