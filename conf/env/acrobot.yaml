# @package _global_
env:
  name: acrobot
  id: Acrobot-v1
  solved_return: -90
schedule:
  total_steps: 100_000
