"""`reprobot triage`, which answers reports with no server."""
