"""The home screen: choose something to make or open, and see the shell command for it."""
