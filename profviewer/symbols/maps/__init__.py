"""Source maps: from positions in generated JavaScript to the source that people wrote."""
