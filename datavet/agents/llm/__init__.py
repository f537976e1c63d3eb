"""Calling a model: providers, requests, retries, failures and costs."""
