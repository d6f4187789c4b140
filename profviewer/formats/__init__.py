"""Reading and writing files. Nothing outside this package knows that formats have versions."""
