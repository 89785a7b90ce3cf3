"""The report formats. Each is one function of a review."""
