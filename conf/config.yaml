# Later entries beat earlier ones, and the command line beats them all.
defaults:
  - rlrun_defaults # the dataclasses in rlrun/config.py
  - _self_
  - inputs: auto
  - env: puckworld # with its tuned settings
  - optional tuned: ${env}_${network} # for a pair, such as PuckWorld from pixels
  - recipe: default
  - agent: ddqn
  - network: auto
  - schedule: tuned
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none
hydra:
  run:
    dir: '' # A new folder under outputs/
  sweep:
    dir: ''
