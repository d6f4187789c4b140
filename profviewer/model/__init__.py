"""The columnar profile that every reader fills and every view reads."""
