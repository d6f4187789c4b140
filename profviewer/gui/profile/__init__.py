"""The tab and the page of one profile: opening it, its commands and its dialogs."""
