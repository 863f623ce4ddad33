"""Readers for text formats: delimited files and GEO series matrices."""
