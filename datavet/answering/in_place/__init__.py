"""Querying large PostgreSQL tables where they are."""
