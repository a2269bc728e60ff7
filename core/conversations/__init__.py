"""Reads the conversation files that agents themselves keep. There is no I/O here."""
