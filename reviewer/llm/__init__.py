"""The optional language model, and the guards on what it writes."""
