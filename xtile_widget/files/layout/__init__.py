"""Separating the data from what surrounds them in a file: titles, units, summaries and annotation."""
