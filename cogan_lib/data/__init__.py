"""Data sets: from a user's files, by name, or built in."""
