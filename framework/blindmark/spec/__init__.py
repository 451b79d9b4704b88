"""Reading, merging and checking specs."""
