"""The Variables sheet, on which the user sees and states what each column means, and the matching of a second table."""
