"""Copies of an environment, stepped in turn or in processes, for training and evaluation."""
