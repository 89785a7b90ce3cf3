"""What cannot be made again. Every record names its repository."""
