"""The local Prefect server and its deployments."""
