"""Chroma, kept in a child process so that its crashes and hangs are not ours."""
