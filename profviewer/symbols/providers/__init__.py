"""The providers of symbols: a build's own files, sidecars, perf maps and extracts."""
