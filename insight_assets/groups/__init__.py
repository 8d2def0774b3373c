"""The assets that are partitioned by group, with their checks, jobs and schedules."""
