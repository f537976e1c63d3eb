"""Rules about the cells of one column."""
