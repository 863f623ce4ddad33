"""The X-tile explorer."""
