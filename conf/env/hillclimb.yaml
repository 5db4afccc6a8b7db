# @package _global_
defaults:
  - /recipe/plain # They lowered the score here.
  - _self_
env:
  name: hillclimb
  id: rlrun/HillClimb-v0
agent:
  gamma: 0.985
  batch_size: 128
  replay_capacity: 300_000
  n_step: 4
schedule:
  total_steps: 800_000
  train_every: 4
  target_sync_every: 500
  epsilon_end: 0.01
  epsilon_decay_share: 0.2
