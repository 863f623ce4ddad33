"""Reading each patient's follow-up time and event status."""
