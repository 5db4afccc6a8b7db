# submitit's stand-in for a cluster, with its keys. Those left null follow from what the jobs need.
cluster: local
submitit_folder: null # .submitit/%j in the sweep's folder
name: rlrun
timeout_min: 60
cpus_per_task: null
mem_gb: null
gpus_per_node: null
tasks_per_node: 1
nodes: 1
stderr_to_stdout: false
