"""What the views show. There are no widgets here."""
