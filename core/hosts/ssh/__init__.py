"""Another machine as a host. Importing `host` does not load asyncssh; the first connection does."""
