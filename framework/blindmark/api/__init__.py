"""The public functions. The command line only parses their arguments and prints their results."""
