# @package _global_
env:
  name: puckworld
  id: rlrun/PuckWorld-v0
  solved_return: -66
agent:
  gamma: 0.85
  lr: 7e-3
  batch_size: 128
  n_step: 3
  loss: huber
  huber_delta: 0.01 # Small, so that the target's unforeseeable jumps do not swamp the rest.
network:
  hidden: [32, 32]
schedule:
  total_steps: 75_000
  target_sync_every: 200
  eval_share: 0.5
