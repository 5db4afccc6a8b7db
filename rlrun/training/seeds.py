"""Independent seeds for each use of randomness in a run."""

from typing import Literal, get_args

import numpy as np

Use = Literal["network", "agent", "training", "evaluation", "globals"]

# Seeds start here, far from the small ones that `rlrun eval` plays, and stay below 2**31.
FIRST = 2**30


def derive_seed(seed: int, use: Use, index: int = 0) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(get_args(Use).index(use), index))
    return FIRST + int(sequence.generate_state(1)[0]) % (FIRST // 2)
