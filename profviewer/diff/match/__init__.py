"""Deciding what is the same in two builds: functions, threads and units."""
