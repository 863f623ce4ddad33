"""Preparing a table for analysis: its columns, sample ids, follow-up and inclusion criteria."""
