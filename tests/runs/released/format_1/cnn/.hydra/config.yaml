seed: 0
device: auto
threads: 1
env:
  name: puckworld
  id: rlrun/PuckWorld-v0
  kwargs: {}
  max_episode_steps: 80
  num_envs: 1
  scaling: auto
  input_scale: null
  frame_size: 8
  frame_stack: 2
  action_repeat: 4
  atari: false
  shaping: none
  solved_return: -66
agent:
  algorithm: ddqn
  gamma: 0.7
  lr: 0.002
  batch_size: 8
  replay_capacity: 150000
  n_step: 3
  loss: huber
  huber_delta: 0.02
  max_grad_norm: null
  adam_eps: 1.0e-08
  exploration_hold: 1
  prioritized: false
  priority_alpha: 0.6
  priority_beta: 0.4
network:
  kind: cnn
  hidden:
  - 8
  activation: relu
  dueling: true
  conv:
  - channels: 2
    stride: 2
  precision: float32
schedule:
  total_steps: 60
  max_episodes: null
  warmup_steps: null
  warmup_share: 0.02
  train_every: 6
  gradient_steps: 1
  target_sync_every: 250
  epsilon_decay: linear
  epsilon_start: 1.0
  epsilon_end: 0.05
  epsilon_decay_steps: null
  epsilon_decay_share: 0.1
  lr_end_factor: 0.02
  lr_decay_steps: null
  eval_every: 0
  eval_episodes: 1
  eval_share: 0.1
  eval_max_steps: null
  log_every: 20
  checkpoint_seconds: null
