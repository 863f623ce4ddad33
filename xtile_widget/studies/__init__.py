"""From several markers to a validated risk score."""
