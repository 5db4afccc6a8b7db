"""A fast experiment runner for DQN and Double DQN."""
