"""The forms of every answer: JSON, text, Markdown and CSV."""
