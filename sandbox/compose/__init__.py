"""Tasks with a docker-compose.yaml: read the file, check what it asks of the host, rewrite it, start it."""
