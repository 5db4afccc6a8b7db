# @package _global_
defaults:
  - override /additions: none
