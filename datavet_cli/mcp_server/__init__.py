"""`datavet mcp`: vetting, choosing, checking and querying, served to other agents."""
