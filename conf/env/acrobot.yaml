# @package _global_
env:
  name: acrobot
  id: Acrobot-v1
  scaling: none
  solved_return: -90
agent:
  batch_size: 96
  replay_capacity: 50_000
  n_step: 3
  loss: huber
  exploration_hold: 6
network:
  dueling: true
schedule:
  total_steps: 90_000
  epsilon_decay: exponential
  epsilon_end: 0.01
  epsilon_decay_share: 0.25
  lr_end_factor: 0.005
