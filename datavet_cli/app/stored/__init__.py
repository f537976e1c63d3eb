"""What the page keeps on disk for each visitor, so that a reload or a restart loses nothing."""
