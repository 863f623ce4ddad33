"""The figure, tables and report of a division."""
