# @package _global_
defaults:
  - /recipe/plain # They would hide the bias that this is here to show.
  - _self_
env:
  name: maxbias
  id: rlrun/MaxBias-v0
agent:
  gamma: 1
  lr: 5e-3
  batch_size: 32
  # Shorter than the gap between syncs, so that the two networks have seen different noise.
  replay_capacity: 300
network:
  kind: linear # A table, as in the book.
  hidden: []
schedule:
  total_steps: 10_000
  train_every: 1
  target_sync_every: 500
  epsilon_end: 0.5
  epsilon_decay_share: 0.3
  lr_end_factor: 1
  eval_episodes: 200
  eval_every: 500
