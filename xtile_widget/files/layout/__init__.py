"""Telling the data from what surrounds them: titles, units, summaries and annotation."""
