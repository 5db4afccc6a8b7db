# @package _global_
env:
  name: mountaincar
  id: MountainCar-v0
agent:
  gamma: 0.98
  lr: 4e-3
  batch_size: 128
  replay_capacity: 20_000
  n_step: 4
  loss: huber
schedule:
  total_steps: 150_000
  target_sync_every: 600
