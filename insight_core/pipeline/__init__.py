"""The sweep, free of Dagster: which groups are due, the stages that they go through, and their files."""
