"""Reasons to doubt an answer: in its query, in the values that it names, and in how its files were read."""
