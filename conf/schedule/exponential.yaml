epsilon_decay: exponential
