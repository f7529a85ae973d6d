"""The gate as a hook of Claude Code."""
