"""Every number that the views show, computed from a profile and a query."""
