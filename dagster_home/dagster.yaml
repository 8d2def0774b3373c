telemetry:
  enabled: false

# For the terminal. The UI still has every event of a run.
python_logs:
  python_log_level: WARNING

nux:
  enabled: false

# Each run is a process of about 300 MB.
concurrency:
  runs:
    max_concurrent_runs: 2
    # One run at a time pays for the LLM, which leaves a place for a refresh or a backfill.
    tag_concurrency_limits:
      - key: insight/paid
        limit: 1
  # The `llm` pool holds every run that is able to call it. By run, so that a killed step keeps no slot.
  pools:
    granularity: run
    default_limit: 2

# A killed run would otherwise hold its place in the queue for ever.
run_monitoring:
  enabled: true
  max_runtime_seconds: 10800

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30
      success: 30
