"""What happened to the patients, and when."""
