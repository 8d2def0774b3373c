"""Speaking unasked in active groups, live and in a replay."""
