"""A discovery, its validation, and the X-tile analysis of its score."""
