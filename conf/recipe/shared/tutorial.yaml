# @package _global_
defaults:
  - as_published
  - _self_
agent:
  gamma: 0.95
  batch_size: 32
  replay_capacity: 2000
network:
  hidden: [24, 24]
schedule:
  warmup_share: 0.00025 # About one batch.
  target_sync_every: 1 # The same as having no target network.
  epsilon_decay: exponential
