"""The temporal-difference rule of DQN and Double DQN."""

import numpy as np

from rlrun.compiling import kernel


@kernel
def td_loss(
    q: np.ndarray,
    next_q_chooser: np.ndarray,
    next_q_target: np.ndarray,
    transitions: np.ndarray,
    weights: np.ndarray,
    huber_delta: float,
    errors: np.ndarray,
    gradient: np.ndarray,
) -> tuple[float, float]:
    """Fill in each TD error and dLoss/dQ. Give the loss, and the mean Q of the actions taken.

    Q-values are (actions, batch). `next_q_chooser` picks the next action and `next_q_target`
    values it: DQN passes the target network's for both, Double DQN the online network's to pick.
    An infinite `huber_delta` gives the squared loss.
    """
    actions, batch = q.shape
    gradient.fill(0)
    loss = q_total = 0.0
    for i in range(batch):
        best = 0
        for action in range(1, actions):
            best = action if next_q_chooser[action, i] > next_q_chooser[best, i] else best
        transition = transitions[i]
        target = transition["reward"] + transition["discount"] * next_q_target[best, i]
        error = errors[i] = q[transition["action"], i] - target
        slope = max(-huber_delta, min(huber_delta, error))
        gradient[transition["action"], i] = weights[i] * slope / batch
        loss += weights[i] * slope * (error - slope / 2)
        q_total += q[transition["action"], i]
    return loss / batch, q_total / batch
