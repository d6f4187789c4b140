"""Markers: pairing, labels, search and layout."""
