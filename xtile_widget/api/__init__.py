"""The public classes: the statistics, joined to their widgets, figures and reports."""
