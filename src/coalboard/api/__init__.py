"""Sets up runs for the command line, the MCP server and `library`, the public functions."""
