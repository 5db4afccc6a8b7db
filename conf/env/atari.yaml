# @package _global_
defaults:
  - /inputs/pictures
  - _self_
env:
  name: atari
  id: ALE/Pong-v5
  atari: true
  kwargs: {img_height: 64, img_width: 64, episodic_life: true}
  frame_stack: 4
  num_envs: 8
  shaping: clip
  max_episode_steps: 27_000
agent:
  lr: 7e-4
  n_step: 6
  advantage_learning: 0.7
  replay_capacity: 500_000
  novelty_share: 0
  exploration_hold: 1
schedule:
  total_steps: 250_000
  train_every: 8
  epsilon_end: 0.01
  epsilon_decay_share: 0.1
  eval_epsilon: 0.01
  eval_every: 0
  eval_episodes: 5
