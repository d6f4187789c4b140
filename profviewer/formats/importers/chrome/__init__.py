"""V8 CPU profiles and Chrome traces."""
