"""The gate as a proxy in front of an MCP server."""
