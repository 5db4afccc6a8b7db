# @package _global_
defaults:
  - shared/tutorial
  - _self_
  - override /env: mountaincar_shaped
env:
  shaping: mountaincar
schedule:
  total_steps: 180_000 # The most that 60 episodes can take.
  max_episodes: 60
  epsilon_decay_steps: 919 # Multiplying by 0.995 at each step takes this long to reach 0.01.
