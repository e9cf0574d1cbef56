"""What everything else stands on: errors, events, limits, threads and compiled loops."""
