"""Frame filters (`--only`): each says which functions stay in the stacks."""
