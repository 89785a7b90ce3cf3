"""The public cases behind the quality figures, and how each is staged and scored."""
