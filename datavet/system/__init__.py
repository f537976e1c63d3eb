"""The operating system: addresses, processes and time-outs."""
