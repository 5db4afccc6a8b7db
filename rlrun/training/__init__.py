"""The training loop, evaluation, and the policy that they produce."""
