"""The drawing of each of a study's figures."""
