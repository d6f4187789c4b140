"""The main window: tabs, menus, the start page and dialogs."""
