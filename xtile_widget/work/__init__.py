"""What the user asked for: recipes, the log, saved work, and the Python that repeats it."""
