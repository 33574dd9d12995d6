"""A file per editor feature, in offsets and plain data."""
