defaults:
  - submitit_slurm
  - _self_
# A job that runs out of time saves, is queued again and continues, up to this many times.
max_num_timeout: 100
additional_parameters:
  requeue: true
