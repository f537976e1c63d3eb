"""The rules that find a table's faults, and the engine that runs them."""
