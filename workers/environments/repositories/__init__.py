"""Projects' git repositories, and the wheels of their commits."""
