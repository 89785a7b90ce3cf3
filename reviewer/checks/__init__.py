"""The checks. Each is a function of a change that yields findings, and what it could not check."""
