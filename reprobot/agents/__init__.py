"""`reprobot mcp`: reprobot as tools for coding agents."""
