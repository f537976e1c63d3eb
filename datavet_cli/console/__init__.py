"""The terminal: messages, progress and prompts."""
