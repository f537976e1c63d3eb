"""A private DuckDB database, and tables as SQL expressions over it."""
