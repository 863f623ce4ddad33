"""Scoring another cohort: the transfer of genes to its platform, and the origin that the scores keep."""
