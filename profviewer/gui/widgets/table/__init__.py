"""The parts of every table: columns, a model that is given them, and a view that paints them."""
