"""How several tables hang together: their keys, the links between them, and the time of each one's rows."""
