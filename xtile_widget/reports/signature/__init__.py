"""The figures and report of a signature."""
