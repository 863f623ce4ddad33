"""X-tile: the optimal cut-points of a marker for survival or another outcome, with inference that allows for the
search.
"""
