# @package _global_
env:
  name: puckworld
  id: rlrun/PuckWorld-v0
  solved_return: reference
agent:
  gamma: 0.85
  lr: 7e-3
  loss: huber
  huber_delta: 0.01 # Small, so that the target's unforeseeable jumps do not swamp the rest.
network:
  hidden: [32, 32]
schedule:
  total_steps: 70_000
