"""Who is counted: ids, joins, repeated patients and expression tables."""
