"""What a scored run comes to."""
