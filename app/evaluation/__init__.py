"""Scenarios, and the harness that runs them, scores them and compares the results with a baseline."""
