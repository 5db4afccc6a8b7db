# @package _global_
defaults:
  - mountaincar
  - _self_
env:
  name: mountaincar_shaped
  shaping: mountaincar_potential
  max_episode_steps: 3000
  solved_return: -110
