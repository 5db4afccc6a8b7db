# Processes on this machine. -1 is as many as its cores and memory fit.
n_jobs: -1
