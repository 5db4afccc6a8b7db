# @package _global_
# The values are in tuned/, whose place in the order lets `network=` and `schedule=` beat them.
defaults:
  - override /env: cartpole_shaped
  - override /tuned: tutorial_cartpole
