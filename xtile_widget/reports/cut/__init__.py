"""The figure, tables and report of one marker's cut-points."""
