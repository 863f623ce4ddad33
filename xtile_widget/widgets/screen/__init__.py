"""The explorer of many markers."""
