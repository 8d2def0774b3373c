"""Whether injected style helps: control days, exposures, their outcomes and the breaker."""
