# @package _global_
# `pictures` if the environment turns out to need convolutions, else `numbers`.
