"""The HTTP API: the sidecar routes, health and metrics."""
