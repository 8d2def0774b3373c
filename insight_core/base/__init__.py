"""What every layer stands on: errors, time, files, settings, messages, text and safety."""
