"""The record that declares a command, and the menus and keys that are made from such records."""
