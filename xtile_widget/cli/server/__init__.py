"""A local Voila server whose kernels survive a reload or a lost connection, and stop when their page closes."""
