"""Each scorer compares runs with what is known about their tables."""
