# @package _global_
env:
  name: hillclimb
  id: rlrun/HillClimb-v0
  scaling: none
agent:
  gamma: 0.98
  lr: 2e-3
  batch_size: 128
  replay_capacity: 300_000
  n_step: 4
  loss: huber
schedule:
  total_steps: 1_000_000
  train_every: 4
  target_sync_every: 1000
  epsilon_end: 0.02
