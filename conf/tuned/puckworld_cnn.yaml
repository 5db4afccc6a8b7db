# @package _global_
env:
  frame_size: 24
  frame_stack: 2
  action_repeat: 4
agent:
  gamma: 0.7
  lr: 2e-3
  batch_size: 32
  n_step: 1
  huber_delta: 0.05
network:
  hidden: [128]
schedule:
  total_steps: 80_000
  eval_share: 0.1
