"""The X-tile search over many markers, with corrected P values and false discovery rates."""
