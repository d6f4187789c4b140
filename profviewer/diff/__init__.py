"""Comparing two sets of runs: matching, noise, verdicts and aligned code."""
