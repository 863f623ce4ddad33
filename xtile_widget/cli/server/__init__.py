"""Voila on loopback, with kernels that outlast a reload or a lost connection, but not their page."""
