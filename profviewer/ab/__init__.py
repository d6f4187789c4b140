"""Running an experiment: two programs, recorded in pairs until their difference is known."""
