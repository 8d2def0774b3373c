"""Trains the model behind the quarrel and grief check."""
