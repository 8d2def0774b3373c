"""Group Insight for AstrBot, which loads `main`."""
