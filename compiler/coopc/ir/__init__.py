"""The typed, structured IR, and the lowering that produces it."""
