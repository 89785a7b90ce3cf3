"""What else to look at, and which tests to run first."""
