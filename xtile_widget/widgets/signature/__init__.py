"""The ADA explorer."""
