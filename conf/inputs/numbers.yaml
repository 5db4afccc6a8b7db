# @package _global_
# The general defaults, as they are.
