"""Testing a signature on other patients."""
