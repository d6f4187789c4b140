"""What the user chose, kept between runs. Imports no Qt."""
