"""The optimisers, and which weights each one moves."""
