"""The boxes that open over a view."""
