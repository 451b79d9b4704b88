"""Verdicts on stored answers. All of it is derived, so a new rule needs no new research."""
