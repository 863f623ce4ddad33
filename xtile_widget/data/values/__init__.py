"""Reading measurements: numbers in text, missing-value codes, derived columns and inclusion criteria."""
