"""Stands between a pipeline and the web. It is told which pages to withhold, never a held value."""
