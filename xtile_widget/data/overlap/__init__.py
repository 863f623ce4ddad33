"""The check for patients whom a validation cohort shares with the training cohort."""
