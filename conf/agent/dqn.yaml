algorithm: dqn
