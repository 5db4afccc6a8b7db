# @package _global_
# There is room to keep what was seen while exploring, until the agent can make use of it.
defaults:
  - pictures
  - _self_
agent:
  replay_capacity: 300_000
