"""Language models: predicting the next token, and so scoring and generating text."""
