# @package _global_
defaults:
  - override /env: atari
  - override /tuned: nature
