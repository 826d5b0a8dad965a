"""Runs a script so that each value remembers the expression that gave it, and the values that it was made from."""
