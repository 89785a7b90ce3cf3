"""The team's rules and the default ones: reading them, and finding where a change goes against them."""
