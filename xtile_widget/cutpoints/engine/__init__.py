"""The exact search and its null distribution, for any criterion."""
