"""Faster ways for special cases of the plain search. None changes an answer."""
