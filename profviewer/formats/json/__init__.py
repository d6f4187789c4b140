"""JSON and JsonSlabs, read so that long columns of numbers go straight into arrays."""
