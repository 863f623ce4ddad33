"""Scoring another cohort, on any platform, and keeping the training samples out of it."""
