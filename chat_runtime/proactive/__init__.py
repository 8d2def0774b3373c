"""Speaking without being addressed, in active groups, live and in a replay."""
