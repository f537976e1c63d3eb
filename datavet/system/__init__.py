"""The operating system: addresses, processes, polling and time-outs."""
