"""Finding columns that give the target away."""
