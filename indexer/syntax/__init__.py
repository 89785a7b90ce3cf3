"""What a file defines, and which definition each name refers to."""
