"""Whether a run's replay shows that the past foretells what the observation alone does not."""

from dataclasses import replace

import numpy as np

from rlrun.adapters.encoders import VectorEncoder
from rlrun.adapters.interface import Interface
from rlrun.agent.replay import Replay

STEPS, FEWEST = 10_000, 500
WIDEST = 64  # Inputs. With more, so few steps cannot show what the observation alone foretells.
CURVES = 200  # Random features of the observation, since its effects need not be linear.
MOST_ACTIONS = 8  # That get a model each.
UNEXPLAINED = 0.2  # Of an outcome's variance is left by the observation, or the past cannot matter.
HALVED = 0.5


def past_matters(replay: Replay, interface: Interface) -> bool:
    """Fits each step's reward and change of observation, without memory's features and with."""
    encoder = interface.encoder
    if not isinstance(encoder, VectorEncoder) or encoder.frame_size > WIDEST:
        return False
    frames, steps = replay.latest(STEPS)
    remembered = _remembered(frames, steps, interface)
    (ends,) = (steps["previous"] < np.arange(len(steps))).nonzero()
    starts = steps["previous"][ends]
    present, past = _standardised(frames[starts]), _standardised(remembered[starts])
    outcomes = np.column_stack([steps["reward"][ends], frames[ends] - frames[starts].astype(float)])
    chance = np.random.default_rng(0)
    mixing = chance.normal(size=(present.shape[1], CURVES)) / np.sqrt(present.shape[1])
    alone = np.hstack([present, np.maximum(0, present @ mixing + chance.normal(size=CURVES))])
    errors, actions = np.zeros((3, outcomes.shape[1])), steps["action"][ends]
    for action in np.argsort(-np.bincount(actions, minlength=1))[:MOST_ACTIONS]:
        if (rows := actions == action).sum() >= FEWEST:
            models = alone[rows, :0], alone[rows], np.hstack([alone[rows], past[rows]])
            errors += [_held_out_errors(inputs, outcomes[rows]) for inputs in models]
    variance, without, with_past = errors
    is_real = variance > 1e-6 * np.square(outcomes).sum(0)
    return bool(
        (is_real & (without > UNEXPLAINED * variance) & (with_past < HALVED * without)).any()
    )


def _remembered(frames: np.ndarray, steps: np.ndarray, interface: Interface) -> np.ndarray:
    memory = replace(interface, remembers=True).memory
    assert memory
    frame = np.zeros(frames.shape[1] + memory.size, np.float32)
    remember, features = memory.writer(frame), np.zeros((len(frames), memory.size), np.float32)
    observed, own = np.split(frame, [frames.shape[1]])
    for index, (previous, action, reward, *_) in enumerate(steps.tolist()):
        observed[:], own[:] = frames[index], features[min(previous, index)]
        remember(action if previous < index else None, reward)
        features[index] = own
    return features


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.sum(0, float) / max(1, len(columns))
    return centred / (np.sqrt(np.square(centred).sum(0) / max(1, len(columns))) + 1e-12)


def _held_out_errors(inputs: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Of ridge regression, on every third block of steps."""
    is_fitted = np.arange(len(inputs)) // 50 % 3 > 0
    x = np.column_stack([np.ones(len(inputs)), inputs])
    gram = x[is_fitted].T @ x[is_fitted] + np.diag([1e-9] + [1.0] * inputs.shape[1])
    weights = np.linalg.solve(gram, x[is_fitted].T @ outcomes[is_fitted])
    return np.square(x[~is_fitted] @ weights - outcomes[~is_fitted]).sum(0)
