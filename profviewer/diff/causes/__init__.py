"""Why two builds differ in cost: whose code changed, and which difference is the likely cause."""
