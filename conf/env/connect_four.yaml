# @package _global_
env:
  name: connect_four
  id: pettingzoo.classic.connect_four.connect_four:raw_env
agent:
  gamma: 0.97
  advantage_learning: 0.5
schedule:
  total_steps: 2_000_000
  train_every: 8
