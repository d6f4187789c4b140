"""Ways to weigh stacks (`--weight`): each gives some threads' rows and their weights."""
