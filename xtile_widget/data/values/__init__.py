"""What was measured: numbers in text, codes for a missing value, derived columns and inclusion rules."""
