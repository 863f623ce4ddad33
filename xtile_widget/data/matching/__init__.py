"""Matching the columns of a second table, such as a validation cohort or new patients, to those of the first."""
