"""The timeline: a ruler, and a track for each thread and counter."""
