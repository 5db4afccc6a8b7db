algorithm: ddqn
