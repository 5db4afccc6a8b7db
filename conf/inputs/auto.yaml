# @package _global_
# One of the others, once rlrun has seen the environment.
