"""The classifier screen."""
