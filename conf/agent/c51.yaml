algorithm: ddqn
head: categorical
normalize_values: true # Which moves its support.
