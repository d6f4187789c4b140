"""Flat lists made from a view: groups, details, inverted roots and markers."""
