"""A change, its findings, and the conversation about them."""
