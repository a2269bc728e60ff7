"""Text for people to read: escaped, shortened, masked or coloured."""
