"""Files, places in them, and the diagnostic model."""
