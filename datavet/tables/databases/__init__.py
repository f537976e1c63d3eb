"""Reading one table, or the rows of one query, from a database that is never changed."""
