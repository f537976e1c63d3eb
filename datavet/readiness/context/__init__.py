"""Choosing the context of a run: what its rows take from related tables and from earlier rows."""
