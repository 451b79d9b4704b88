"""Draws a sample from the key, and freezes it."""
