# @package _global_
# An update costs far more with convolutions, so fewer updates over more steps learn sooner.
agent:
  lr: 1.5e-3
network:
  conv: lean
  hidden: [128]
schedule:
  total_steps: 500_000
  train_every: 16
  epsilon_decay_share: 0.2
