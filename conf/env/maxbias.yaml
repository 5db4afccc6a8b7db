# @package _global_
env:
  name: maxbias
  id: rlrun/MaxBias-v0
agent:
  gamma: 1
  n_step: 1 # Longer returns skip the bootstrap, and then DQN and Double DQN are the same.
schedule:
  total_steps: 4000
  train_every: 1
  eval_episodes: 200
  eval_every: 200
  log_every: 200
