"""Inference about cut-points. Each module is one method, with its result and its sentences for the Methods section."""
