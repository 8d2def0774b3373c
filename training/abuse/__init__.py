"""Trains the abuse classifier of the safety filter."""
