"""The analysis of one marker: its searches, its public methods, and the data of its figures and its report."""
