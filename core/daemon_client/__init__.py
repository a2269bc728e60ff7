"""Finding, starting and talking to the background process, which `core/daemon` is."""
