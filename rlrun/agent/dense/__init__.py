"""Stacks of Linear layers on a CPU, as Numba kernels, without torch's cost for each call."""
