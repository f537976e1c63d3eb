"""Calling a model: providers, requests, failures and costs."""
