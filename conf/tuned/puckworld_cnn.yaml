# @package _global_
env:
  frame_size: 20
  frame_stack: 2
  action_repeat: 4
agent:
  gamma: 0.7
  lr: 2e-3
  batch_size: 64
  replay_capacity: 150_000
  huber_delta: 0.02
network:
  hidden: [128]
  dueling: true
schedule:
  total_steps: 140_000
  train_every: 6
  target_sync_every: 250
  epsilon_decay_share: 0.1
  eval_share: 0.1
