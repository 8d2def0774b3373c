"""Dagster resources and partition definitions."""
