"""Pipelines and webs for blindmark, which finds them through entry points."""
