# @package _global_
defaults:
  - shared/as_published
  - _self_
  - override /env: puckworld_book
agent:
  gamma: 0.99
  batch_size: 128
  replay_capacity: 20_000
network:
  hidden: [32]
schedule:
  total_steps: 100_000 # The most that 100 episodes can take.
  max_episodes: 100
  warmup_share: 0.00128 # One batch.
  gradient_steps: 2
  target_sync_every: 100
  epsilon_decay: linear
  epsilon_decay_steps: 30_000 # About 80 episodes.
