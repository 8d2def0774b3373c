"""Dagster wiring: assets, checks, jobs and schedules."""
