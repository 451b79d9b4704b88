"""Runs cases through a pipeline. Nothing here can see a held value."""
