"""The machines of the fleet: their settings, their load and their ports."""
