"""What the server that forks a sweep's workers imports, once for them all."""

from importlib import import_module

from rlrun.process import set_up_process

set_up_process()  # First, as it makes the imports quicker.
for module in ("rlrun.experiments.pool", "rlrun.training.trainer"):
    import_module(module)
