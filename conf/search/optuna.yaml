# @package _global_
defaults:
  - override /hydra/sweeper: optuna
hydra:
  sweeper:
    direction: maximize # The final score. Optuna's own default is to minimise.
    n_trials: 20
    n_jobs: 2
    sampler:
      seed: 0
