"""Rewriting stacks before they are counted: transforms and frame filters."""
