"""Only the comparison of versions."""
