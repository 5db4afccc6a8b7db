epsilon_decay: linear
