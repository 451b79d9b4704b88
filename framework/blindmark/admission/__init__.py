"""Makes the answer key from the records and the research log."""
