"""The health rules, which the doctor, the alerts, Dagster and the console all read."""
