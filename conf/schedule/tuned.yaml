# Keeps the environment's tuned schedule.
