# @package _global_
# No recipe, so that a sweep can set one against it: +recipe=default,plain
