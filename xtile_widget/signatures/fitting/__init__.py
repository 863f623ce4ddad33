"""Filtering, tuning and resampling."""
