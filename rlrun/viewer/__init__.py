"""Seeing agents and environments: in a pygame window, or as a clip."""
