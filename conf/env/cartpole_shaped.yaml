# @package _global_
defaults:
  - cartpole
  - _self_
env:
  name: cartpole_shaped
  shaping: cartpole
