"""Writing looked-up symbols into a profile."""
