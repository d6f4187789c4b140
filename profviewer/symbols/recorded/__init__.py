"""Answers the reader of a raw recording: its binaries, generated code and kernel."""
