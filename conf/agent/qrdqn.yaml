algorithm: ddqn
head: quantile
advantage_learning: 0 # With it, this head leaves part of Taxi unlearnt.
