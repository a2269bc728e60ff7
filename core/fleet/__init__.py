"""What is known of each host's sessions, and how it is kept up to date."""
