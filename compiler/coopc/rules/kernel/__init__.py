"""Mistakes that are wrong on every target."""
