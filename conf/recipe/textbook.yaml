# @package _global_
# The values are in tuned/, whose place in the order lets `network=` and `schedule=` beat them.
defaults:
  - override /env: puckworld_book
  - override /tuned: textbook
