"""Numbers, with their marks, signs and units."""
