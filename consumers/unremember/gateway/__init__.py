"""The gateway: the one write path and the one read path, and the HTTP API over them."""
