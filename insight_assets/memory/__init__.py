"""The memory assets, with their jobs and schedules."""
