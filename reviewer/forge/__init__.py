"""GitLab and GitHub: their requests, links to their pages, and posting a review."""
