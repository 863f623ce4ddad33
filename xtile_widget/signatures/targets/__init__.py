"""What a signature predicts: one of two classes, or the time to an event."""
