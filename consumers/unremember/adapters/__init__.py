"""MCP, agent frameworks, the extractor and managed copies: all on top of the client."""
