"""Hill Climb: drive a sprung car over ever rougher hills without crashing or running dry."""

from rlrun.envs.hillclimb.env import HillClimb

__all__ = ["HillClimb"]
