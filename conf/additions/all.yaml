# @package _global_
# The general defaults, which have every one of rlrun's additions on.
