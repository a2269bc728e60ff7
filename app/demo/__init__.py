"""A throwaway fleet of scripted agents."""
