"""Facts derived from the IR."""
