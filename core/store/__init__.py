"""SQLite: definitions, preferences, and what has already been read from hosts."""
