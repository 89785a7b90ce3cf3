"""The team's documents, from files, folders and zips to text with headings and pages."""
