"""What is kept of each build, so that its profiles outlive it."""
