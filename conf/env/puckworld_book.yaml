# @package _global_
defaults:
  - puckworld
  - _self_
env:
  name: puckworld_book
  id: rlrun/PuckWorldBook-v0
  solved_return: -11
agent:
  gamma: 0.9
  huber_delta: 0.02
