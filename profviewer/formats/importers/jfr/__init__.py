"""The recordings of Java Flight Recorder."""
