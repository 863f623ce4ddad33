"""Survival models that cut-points and signatures share."""
