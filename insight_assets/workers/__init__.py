"""Celery workers and their broker. Needs the extra `celery`."""
