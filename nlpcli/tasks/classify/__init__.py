"""Classification: from a text to one of a few labels."""
