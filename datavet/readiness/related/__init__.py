"""The tables beside the base table: repairing each, finding how they hang together, and reporting their faults."""
