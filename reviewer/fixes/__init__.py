"""Patches for findings: by code where the edit is mechanical, and always verified by a second review."""
