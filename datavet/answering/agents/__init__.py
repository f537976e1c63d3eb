"""The analyst, the extractor and their tools."""
