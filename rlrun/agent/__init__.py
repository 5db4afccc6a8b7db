"""The learner: replay, targets, heads and exploring. No files and no printing."""
