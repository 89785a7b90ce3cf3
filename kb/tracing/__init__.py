"""What happened on the way to an answer or a review: recording it, and keeping it."""
