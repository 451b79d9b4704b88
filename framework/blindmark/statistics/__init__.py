"""Intervals, paired tests and planning, with the record as the cluster."""
