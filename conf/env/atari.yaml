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
  num_envs: 16
  shaping: clip
  max_episode_steps: 27_000
agent:
  gamma: 0.97
  lr: 1.5e-3
  replay_capacity: 150_000
  n_step: 6
  advantage_learning: 0.7
  exploration_hold: 1
  novelty_share: 0
  rewards_to_trust: 0
  cautious_share: 0
  stay_persistence: 0
network:
  hidden: [128, 64]
schedule:
  total_steps: 1_600_000
  warmup_share: 0.006
  epsilon_end: 0.02
  epsilon_decay_share: 0.04
  eval_epsilon: 0.001 # Or an agent that never fires would stand still until the time limit.
  eval_every: 400_000
  eval_episodes: 5
