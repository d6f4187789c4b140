"""The programs that take the samples. Each module has a `RECORDER`, listed in `kinds`."""
