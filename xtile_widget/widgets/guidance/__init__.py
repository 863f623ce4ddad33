"""What leads the user through a screen: steps, headings, folded options and the meaning of terms."""
