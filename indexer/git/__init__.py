"""Reading a repository without changing it or running anything that it carries."""
