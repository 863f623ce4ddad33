"""Choosing files, and filling in recipes."""
