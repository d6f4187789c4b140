"""File > Record…: a form, and the output of `profviewer record`, which it runs."""
