"""Format numbers and migrations. No other package knows an old format."""
