"""The dialogs that run `profviewer record` and `ab`: a form, and the output."""
