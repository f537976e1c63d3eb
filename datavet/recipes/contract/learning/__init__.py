"""Learning a contract from the first table."""
