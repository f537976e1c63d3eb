"""DuckDB: connections, safe SQL, lazy frames and column statistics."""
