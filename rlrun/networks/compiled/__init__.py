"""Linear layers and small convolutions as Numba kernels, without torch's cost for each call."""
