"""Patches to the reporter's own mistakes, from the values that a traced run saw."""
