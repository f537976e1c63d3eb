"""State on disk: atomic files, the blob store, run folders, journals and the cache."""
