"""Running the suspect tests in a sandbox, on both sides of a change."""
