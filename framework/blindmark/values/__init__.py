"""Reading and comparing values, by the kinds and types that a spec declares."""
