# @package _global_
env:
  name: lunarlander
  id: LunarLander-v3
schedule:
  total_steps: 300_000
