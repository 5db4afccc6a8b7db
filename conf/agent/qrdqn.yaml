algorithm: ddqn
head: quantile
