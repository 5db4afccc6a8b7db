direction: maximize # The final score.
n_trials: 20
n_jobs: 2 # Trials that are chosen, and run, together.
confirm_seeds: 10
sampler:
  seed: 0
params: null
