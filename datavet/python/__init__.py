"""Readiness from Python, with no Prefect and no server: `vet`, its result, and `Preparer`."""
