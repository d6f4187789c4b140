"""Call frame information: how to get from a function to its caller, at each address."""
