# @package _global_
# Close to Mnih et al. (2015), with Adam, 3-step returns and a faster schedule.
defaults:
  - /recipe/plain
  - _self_
  - override /env: atari
env:
  kwargs: {img_height: 84, img_width: 84, episodic_life: false}
  num_envs: 1
agent:
  gamma: 0.99
  lr: 1e-4
  adam_eps: 1.5e-4
  batch_size: 32
  replay_capacity: 1_000_000
  n_step: 3
  loss: huber
  max_grad_norm: 10
network:
  conv: null
  hidden: [512]
schedule:
  total_steps: 1_000_000
  warmup_share: 0.02
  train_every: 4
  target_sync_every: 2000
  epsilon_end: 0.01
  epsilon_decay_share: 0.1
  lr_end_factor: 0.5
  eval_epsilon: 0.01
  eval_every: 100_000
  eval_episodes: 5
