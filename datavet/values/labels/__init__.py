"""Labels that are spelled in more than one way."""
