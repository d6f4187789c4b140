"""The parsers that are native libraries, and the worker process that contains them."""
