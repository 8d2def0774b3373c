"""All that touches Dagster's own storage."""
