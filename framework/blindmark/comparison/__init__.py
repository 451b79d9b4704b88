"""Compares runs and specs. It never starts research."""
