"""Faster methods for special cases of the log-rank and ANOVA search. None of them changes a result."""
