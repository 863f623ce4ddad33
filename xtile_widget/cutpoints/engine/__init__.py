"""The exact search for optimal cut-points, and the null distribution of the maximally selected statistic.

`criterion` has the interface, and docs/search.md derives the searches.
"""
