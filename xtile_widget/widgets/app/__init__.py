"""The app: files and forms in front of the three explorers."""
