"""Identifying samples and patients: ids, joins, duplicate patients and expression tables."""
