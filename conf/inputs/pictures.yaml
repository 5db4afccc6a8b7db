# @package _global_
# An update costs far more with convolutions, so fewer updates over more steps learn sooner.
agent:
  lr: 1e-3
  replay_capacity: 100_000
network:
  conv: lean
  hidden: [128]
schedule:
  total_steps: 500_000
  train_every: null
  epsilon_end: 0.01
  epsilon_decay_share: 0.3
