"""Trains the local labeller: `python -m training.labeller --data DIR`."""
