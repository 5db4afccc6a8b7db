# @package _global_
env:
  name: tictactoe
  id: pettingzoo.classic.tictactoe.tictactoe:raw_env
schedule:
  total_steps: 150_000
  epsilon_end: 0.4
