# @package _global_
defaults:
  - shared/tutorial
  - _self_
  - override /env: cartpole_shaped
schedule:
  total_steps: 125_000 # The most that 250 episodes can take.
  max_episodes: 250
  # The tutorial makes 32 updates and multiplies epsilon by 0.995 once an episode, which lasts
  # about 32 steps. 919 such multiplications take epsilon from 1 to 0.01.
  epsilon_decay_steps: 29_400
