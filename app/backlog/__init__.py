"""Triage of all of a forum's open threads, as one table. Nothing is posted."""
