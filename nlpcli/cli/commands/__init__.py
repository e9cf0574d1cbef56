"""A module for each command, which it exports as `command`: parse, call, print.

`--help` imports them all, so each imports numpy and the rest only inside its function.
"""
