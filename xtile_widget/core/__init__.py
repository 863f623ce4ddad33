"""What both methods share: errors, column checks, joins, parallel work, display and saving."""
