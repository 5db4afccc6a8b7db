# @package _global_
env:
  name: puckworld
  id: rlrun/PuckWorld-v0
  solved_return: -66
agent:
  gamma: 0.9
  lr: 5e-3
  batch_size: 128
  n_step: 5
  loss: huber
  huber_delta: 0.1
network:
  hidden: [32, 32]
schedule:
  total_steps: 120_000
  target_sync_every: 500
  eval_share: 0.3
