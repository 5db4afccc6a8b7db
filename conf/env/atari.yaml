# @package _global_
# Close to Mnih et al. (2015), with Adam, 3-step returns and a faster schedule.
defaults:
  - /additions/none
  - _self_
env:
  name: atari
  id: ALE/Pong-v5
  atari: true
  frame_stack: 4
  shaping: clip
  max_episode_steps: 27_000
agent:
  lr: 1e-4
  adam_eps: 1.5e-4
  batch_size: 32
  replay_capacity: 1_000_000
  n_step: 3
  loss: huber
  max_grad_norm: 10
network:
  hidden: [512]
schedule:
  total_steps: 1_000_000
  train_every: 4
  target_sync_every: 2000
  epsilon_end: 0.01
  epsilon_decay_share: 0.1
  lr_end_factor: 0.5
  eval_epsilon: 0.01 # Or an agent that never fires would stand still until the time limit.
  eval_every: 100_000
  eval_episodes: 5
