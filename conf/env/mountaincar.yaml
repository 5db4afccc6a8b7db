# @package _global_
env:
  name: mountaincar
  id: MountainCar-v0
agent:
  lr: 4e-3
  replay_capacity: 40_000
  n_step: 4
  exploration_hold: 15 # Random pushes that change at every step never swing the car to the flag.
schedule:
  total_steps: 100_000
  target_sync_every: 300
  epsilon_decay: exponential
  epsilon_end: 0.002
  epsilon_decay_share: 0.6
  eval_share: 0.2
