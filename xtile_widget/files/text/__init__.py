"""Files that hold text: CSV and its kin, and GEO series matrices."""
