"""The config file, the environment and the defaults."""
