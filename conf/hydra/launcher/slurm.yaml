defaults:
  - submitit_slurm
timeout_min: 60
cpus_per_task: ${threads}
mem_gb: 2
# A job that runs out of time saves, is queued again and continues, up to this many times.
max_num_timeout: 100
additional_parameters:
  requeue: true
