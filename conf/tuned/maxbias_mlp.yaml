# @package _global_
network:
  hidden: [64, 64]
