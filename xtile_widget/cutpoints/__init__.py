"""X-tile: where to cut a marker against survival or a second marker, and whether the cut is real."""
