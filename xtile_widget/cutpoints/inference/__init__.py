"""What may be said of a division: each file is one method, with its result and its Methods sentence."""
