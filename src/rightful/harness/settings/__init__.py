"""Readers of the settings of coding agents and MCP clients."""
