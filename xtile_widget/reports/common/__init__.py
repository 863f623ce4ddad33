"""What every figure and report is built from."""
