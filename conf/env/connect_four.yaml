# @package _global_
env:
  name: connect_four
  id: pettingzoo.classic.connect_four.connect_four:raw_env
schedule:
  total_steps: 1_800_000
  train_every: 8
