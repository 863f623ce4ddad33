"""Compiling the numerical code, running it in parallel, and stopping it."""
