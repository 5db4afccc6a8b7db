# @package _global_
env:
  name: lunarlander
  id: LunarLander-v3
  scaling: none
  input_scale: [4, 3, 3, 3, 5, 3, 1, 1] # A landing turns on small values.
agent:
  lr: 3e-3
  batch_size: 128
  replay_capacity: 70_000
  n_step: 6
  loss: huber
  huber_delta: 10 # At 1, the agent takes too little notice of occasional crashes.
schedule:
  total_steps: 350_000
  train_every: 4
  epsilon_decay_share: 0.2
