"""The study: its form, its result, and its score applied to new patients."""
