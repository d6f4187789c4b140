"""What the timeline draws: tracks, activity and counters."""
