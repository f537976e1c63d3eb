"""Indexing the files that a question is about."""
