"""Train the shipped reply-link weights: `python -m training.links --data DIR`."""
