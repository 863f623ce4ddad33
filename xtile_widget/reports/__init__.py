"""Figures and the offline HTML report, and the shapes that they share with the widgets."""
