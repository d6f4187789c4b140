"""Telling change from noise."""
