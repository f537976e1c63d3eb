"""The judges of a later file. Each yields alarms of a few kinds."""
