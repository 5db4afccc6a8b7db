# Epsilon stays at epsilon_start, which follows epsilon_end unless it is set: either key works.
epsilon_decay: constant
epsilon_start: ${.epsilon_end}
