"""Trains the models that ship in the package. Not installed with it."""
